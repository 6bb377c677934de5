/* triage/erase_listed.c: a step may be repeated, since erasing a letter again changes nothing. */
#include "triage/erase_listed.h"

#include "archive/scan.h"
#include "base/clock.h"
#include "store/archive/erasure_quotes.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"

#include <string.h>

#define TURN_US (2 * SECOND_US)

/* A file that is damaged leaves its letters, and holds up no others. */
static bool find_archived(const Archive *archive, Letter **letters, Arena *arena, ListedStep *step,
                          Error *err)
{
    const Id *ids = step->letters.items;
    size_t count = step->letters.count;
    Id *wanted = ARENA_NEW(arena, Id, count);
    size_t *places = ARENA_NEW(arena, size_t, count);
    for (size_t next = 0; next < count;) {
        size_t missing = 0;
        for (int month = month_of_id(ids[next]); next < count && month_of_id(ids[next]) == month;
             next++) {
            wanted[missing] = ids[next];
            places[missing] = next;
            missing += letters[next] == NULL;
        }
        Letter **found = ARENA_NEW(arena, Letter *, missing);
        uint32_t generation = 0;
        bool is_read =
            missing == 0 || archive_find(archive, wanted, missing, arena, found, &generation, err);
        if (!is_read && err->code != ERROR_CORRUPT)
            return false;
        if (!is_read)
            step->unread = arena_printf(arena, "the archive could not be read: %s", err->message);
        for (size_t i = 0; i < missing; i++) {
            letters[places[i]] = found[i];
            step->problems[places[i]] = is_read ? NULL : step->unread;
        }
    }
    return true;
}

bool erase_listed_step(const Archive *archive, const Erasure *erasure, Id list, Arena *arena,
                       ErasedCounts *counts, ListedStep *out, Error *err)
{
    Db *db = archive->db;
    *out = (ListedStep){0};
    IdList *ids = &out->letters;
    if (!erasure_list_next(db, list, arena, ids, err))
        return false;
    if (ids->count == 0)
        return true;
    Letter **letters = ARENA_NEW(arena, Letter *, ids->count);
    out->problems = ARENA_NEW(arena, const char *, ids->count);
    /* The store first, so that a letter which is archived meanwhile is still met. */
    if (!letters_load(db, ids->items, ids->count, SIZE_MAX, arena, letters, &ids->count, err) ||
        (archive->backend && !find_archived(archive, letters, arena, out, err)))
        return false;
    size_t found = 0;
    for (size_t i = 0; i < ids->count; i++) {
        if (!letters[i])
            continue;
        out->problems[i] = "a job was publishing it, or a compensation posting it";
        letters[found++] = letters[i];
    }
    return letters_erase(db, erasure, letters, found, counts, err);
}

static bool take_turn(const Archive *archive, const ErasureList *list, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(Word));
    JobRecord record;
    Erasure erasure = {
        .audit = AUDIT_ENTRY__INIT, .named = named, .decoders = &archive->config->decoders};
    if (!job_get(archive->db, list->job, arena, &record, err) ||
        !quotes_load_fragments(archive->db, arena, &erasure.fragments, err))
        return false;
    const Job *job = record.job;
    /* All its steps add to one entry, which comes after that of the approval. */
    erasure.audit_id = id_new(timestamp_to_us(job->start_time) + MILLISECOND_US);
    memcpy(erasure.audit_id.bytes + 8, list->job.bytes + 8, sizeof(Id) - 8);
    erasure.audit.actor = job->actor;
    erasure.audit.action = "erase";
    erasure.audit.query = job_recorded_query(arena, job);
    erasure.audit.note = job->note;
    erasure.audit.job_id = job->id;
    if (job->approval)
        erasure.audit.detail = arena_printf(arena, "approved by %s", job->approval->approver);
    query_add_words(job->query, &archive->config->keys, named);

    for (int64_t until_us = clock_steady_us() + TURN_US; clock_steady_us() < until_us;) {
        g_autoptr(Arena) scratch = arena_new();
        ErasedCounts counts = {0};
        ListedStep step;
        if (!erase_listed_step(archive, &erasure, list->id, scratch, &counts, &step, err))
            return false;
        if (step.letters.count == 0)
            break;
        if (!erasure_job_advance(archive->db, list, step.letters, step.problems, err))
            return false;
    }
    return true;
}

bool erase_approved(const Archive *archive, bool *worked, Error *err)
{
    ErasureList list;
    if (!erasure_job_take(archive->db, &list, err))
        return false;
    *worked = id_is_set(list.job);
    if (!*worked)
        return true;
    Error failure;
    if (take_turn(archive, &list, &failure))
        return erasure_job_release(archive->db, list.job, NULL, err);
    if (erasure_job_release(archive->db, list.job, failure.message, err))
        *err = failure;
    return false;
}
