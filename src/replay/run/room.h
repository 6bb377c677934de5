/* replay/run/room.h: keeps a job below the limits that brokers state for its targets.
 * Brokers are asked, so nothing may be in flight during a call that takes an Error. */
#pragma once
#include "replay/publishers.h"
#include "replay/run/window.h"

typedef struct Rooms Rooms;

/* It lives in `arena`, as the job must. */
Rooms *rooms_new(Arena *arena, Publishers *publishers, const Job *job);
/* Before its first use, and after a reload. The limits that it knows hold until it reads others. */
void rooms_follow(Rooms *rooms, const Config *config);
/* Whether the next window depends on what a broker says. */
bool rooms_must_ask(const Rooms *rooms);
/* Whether the broker states a length limit for the job's target of that number. */
bool rooms_know_length(const Rooms *rooms, size_t target);

/* Before a window is loaded: lowers `*letters` to what is worth loading. When that is none,
 * `*detail` says what the job waits for. */
MUST_USE bool rooms_limit(Rooms *rooms, Arena *arena, uint64_t *letters, const char **detail,
                          Error *err);
/* Ends the window before the first letter that its target has no room for, or that another job is
 * filling. A letter for which it will never have room fails. */
MUST_USE bool rooms_fit(Rooms *rooms, Store *store, Window *window, Error *err);
