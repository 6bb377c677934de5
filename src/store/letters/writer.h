/* store/letters/writer.h: the one way that letters enter the store, with their blocks,
 * dictionaries, origins, causes and counts. Intake, import and restore use it. Only for files in
 * store/.
 * In one transaction that holds the months' fences: writer_survey, whatever locks letters and jobs,
 * writer_insert, writer_flush_counts, then the commit. */
#pragma once
#include "letter/field.h"
#include "letter/state.h"
#include "store/blocks/content.h"
#include "store/causes/tally.h"
#include "store/letters/preparer.h"

/* A part to store and, unless it is a second part, the letter that it begins. */
typedef struct {
    LetterStatus status; /* Of its letter. */
    const Letter *letter;
    const Prepared *prepared;
    const Cause
        *cause; /* writer_insert may replace it, and `status.cause`, as by the overflow cause. */
    int64_t origin;
    uint32_t replay_count;
    Id previous;
    Id second_part_id; /* Set when its letter already has the other part. */
    Id block;          /* Set by writer_insert. */
} NewPart;

/* The caller sets all but the last field. */
typedef struct {
    Db *db;
    Arena *arena;
    Tally *tally;
    Codec *codec;
    const BusinessKeys *keys;
    int64_t causes_per_origin;
    /* The letters have just failed. Imported and restored ones raise no event, make no cause
     * regress, do not count towards a key's coverage, and bring their own timelines. */
    bool are_arrivals;
    bool skips_trends; /* The trends count these failures already. */

    bool has_registered_keys;
} LetterWriter;

/* For an open letter at its first revision. */
NewPart new_part(Id id, const Letter *letter, const Prepared *prepared);

/* Asks which causes and dictionaries the store lacks. The answer comes with that of the caller's
 * next query, so this costs no round trip. */
MUST_USE bool writer_survey(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err);
/* `parts` are some or all of those that were surveyed. The caller updates the letter of a second
 * part. Some statements may be deferred, and fail with a later one. */
MUST_USE bool writer_insert(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err);
MUST_USE bool writer_flush_counts(LetterWriter *writer, Error *err);
