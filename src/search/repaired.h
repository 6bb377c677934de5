/* search/repaired.h: letters as a repair sent them, which only their timelines record. */
#pragma once
#include "search/reader.h"

/* Remembers which jobs had a repair, in the reader's arena. Zeroed at first. */
typedef struct {
    const char *id;
    bool has_repair;
} RepairingJob;
typedef struct {
    RepairingJob *items;
    size_t count;
} RepairingJobs;

/* For each replayed letter that a repair changed in its latest replay, sets `sent[i]` to a copy
 * with the message that was sent. `letters[i]` may be NULL. */
MUST_USE bool repaired_letters_load(Reader *reader, RepairingJobs *jobs, Letter *const *letters,
                                    size_t count, Arena *arena, Letter **sent, Error *err);
