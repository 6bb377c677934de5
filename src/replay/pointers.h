/* replay/pointers.h: letters that name a Kafka record, and were stored without it. */
#pragma once
#include "replay/publishers.h"

/* Sent as it is, it would be an empty record. `letter` may be NULL. */
bool letter_is_bare_pointer(const Config *config, const Letter *letter, Arena *arena);
/* Replaces a bare pointer by a copy that has its record, if that can be had now and is surely the
 * one. It fails only when the broker is out of reach. */
MUST_USE bool pointer_fetch(const Config *config, Publishers *publishers, Arena *arena,
                            const Letter **letter, Error *err);
