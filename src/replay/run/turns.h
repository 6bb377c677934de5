/* replay/run/turns.h: lets one job of this process at a time fill a target that has a limit. Two
 * that measured its depth together would both use the same room. */
#pragma once
#include <stdbool.h>

/* False while another has the turn. It never waits, so jobs with several targets cannot deadlock.
 * `target` must stay valid until the turn ends. */
bool turn_begin(const char *target);
void turn_end(const char *target);
