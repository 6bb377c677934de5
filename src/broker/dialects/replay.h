/* broker/dialects/replay.h: what the dialects of a letter mean for its replay. Pure. */
#pragma once
#include "broker/dialects/pick.h"

typedef struct {
    Field *items;
    size_t count;
} FieldList;

/* What a replay cannot put right by itself. Only fields that the message has are listed. */
typedef struct {
    FieldList deadlines;
    FieldList counters;
    bool is_pointer; /* The letter names its record, and is no copy of it. */
} ReplayNotes;

/* In all, `own` are the config's dialects and `brokers` holds the BrokerKinds whose dialects
 * count. The letter must have a message. */

/* The message as its consumer first got it: out of its envelope, without bookkeeping headers, and
 * with its counters reset. It is a shallow copy that may be edited. Sets `is_signed` when a
 * signature kept it from making those changes. */
Message *dialects_restore(Arena *arena, DialectList own, unsigned brokers, const Letter *letter,
                          bool *is_signed);
/* Why the letter, which is an envelope, shows no message inside; or NULL. */
const char *dialects_envelope_fault(Arena *arena, DialectList own, unsigned brokers,
                                    const Letter *letter);
ReplayNotes dialects_replay_notes(Arena *arena, DialectList own, unsigned brokers,
                                  const Letter *letter);
