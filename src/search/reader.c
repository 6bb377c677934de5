/* search/reader.c: a caller's connection, and the reads that it makes of the store and archive. */
#include "search/reader.h"

#include "access/masks/letter.h"
#include "archive/scan.h"
#include "base/clock.h"
#include "letter/cause/cause.h"
#include "search/brokers.h"
#include "search/plan_terms.h"
#include "store/letters/letters.h"
#include "store/letters/owners.h"

enum {
    SAMPLE_BYTES = 4 << 20
};

Visibility reader_visibility(const Reader *reader)
{
    return visibility_of(&reader->caller, reader->config);
}

bool reader_is_wanted(const Reader *reader, Error *err)
{
    return !reader->is_wanted || reader->is_wanted(reader->context, err);
}

bool reader_connect(Reader *reader, Error *err)
{
    if (!reader_is_wanted(reader, err))
        return false;
    if (reader->db)
        return true;
    if (!store_acquire(reader->store, &reader->db, err))
        return false;
    db_set_watch(reader->db, reader->is_wanted, reader->context);
    reader->archive = archiver_archive(reader->archiver, reader->config, reader->db);
    reader->connected_us = clock_steady_us();
    return true;
}

void reader_disconnect(Reader *reader)
{
    db_release(reader->db);
    reader->db = reader->archive.db = NULL;
}

bool reader_has_time(const Reader *reader)
{
    g_assert(reader->db);
    return clock_steady_us() < reader->connected_us + reader->budget_us;
}

bool reader_fork(const Reader *reader, Reader *out)
{
    *out = *reader;
    out->arena = NULL;
    out->reads = NULL;
    out->archive.db = NULL;
    out->db = db_acquire_second(reader->db);
    return out->db != NULL;
}

bool reader_check_query(Reader *reader, const Query *query, Error *err)
{
    const Numbers *origins = NULL;
    if (!visibility_check_query(reader_visibility(reader), query, err) ||
        (plan_terms_need_check(query) && !(reader_origins(reader, &origins, err) &&
                                           plan_terms_check(reader->db, query, origins, err))))
        return false;
    return !brokers_need_check(reader->config, query) ||
           (reader_connect(reader, err) &&
            brokers_check(reader->db, reader->config, reader->caller.scope, query, err));
}

static void mask_letters(const Reader *reader, Letter **letters, size_t count, Arena *arena)
{
    const Config *masking = reader_visibility(reader).masking;
    for (size_t i = 0; masking && i < count; i++)
        if (letters[i])
            letters[i] = letter_masked(arena, masking, letters[i]);
}

/* Every letter with content passes here on its way out. */
static bool give_content(const Reader *reader, Letter **letters, size_t count, Arena *arena,
                         Error *err)
{
    if (!letters_keep_owned(reader->db, reader->caller.scope, letters, count, err))
        return false;
    mask_letters(reader, letters, count, arena);
    read_log_add(reader->reads, letters, count);
    return true;
}

static bool give_found(const Reader *reader, Found *found, Arena *arena, Error *err)
{
    if (!give_content(reader, found->letters, found->count, arena, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->letters[i])
            found->letters[kept++] = found->letters[i];
    found->count = kept;
    return true;
}

bool reader_search(Reader *reader, Search *search, size_t limit, size_t byte_limit, Arena *arena,
                   Found *out, Error *err)
{
    search->visibility = reader_visibility(reader);
    return reader_connect(reader, err) &&
           search_step(reader->db, search, limit, byte_limit, arena, out, err) &&
           (!search->whole || give_found(reader, out, arena, err));
}

bool reader_search_archive(Reader *reader, Search *search, size_t limit, size_t byte_limit,
                           Arena *arena, Found *out, Error *err)
{
    search->visibility = reader_visibility(reader);
    if (!query_refuse_plan(search->query, "in the archive", err) || !reader_connect(reader, err) ||
        !scan_step(&reader->archive, search, limit, byte_limit, arena, out, err))
        return false;
    /* Files are shared, so this would tell what other teams' letters have. */
    if (reader->caller.scope)
        out->skipped_files = 0;
    return give_found(reader, out, arena, err);
}

bool reader_load(Reader *reader, const Id *ids, size_t count, size_t byte_limit, Arena *arena,
                 Letter **letters, size_t *loaded, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load(reader->db, ids, count, byte_limit, arena, letters, loaded, err) &&
           give_content(reader, letters, *loaded, arena, err);
}

bool reader_load_messages(Reader *reader, const Id *ids, size_t count, size_t byte_limit,
                          Arena *arena, Letter **letters, size_t *loaded, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load_messages(reader->db, ids, count, byte_limit, arena, letters, loaded, err) &&
           give_content(reader, letters, *loaded, arena, err);
}

bool reader_load_narrow(Reader *reader, IdList ids, Arena *arena, Letter **letters, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load_narrow(reader->db, ids, arena, letters, err) &&
           letters_keep_owned(reader->db, reader->caller.scope, letters, ids.count, err);
}

bool reader_load_timelines(Reader *reader, Letter **letters, size_t count, Arena *arena, Error *err)
{
    /* Their letters no longer have the values that would have to be hidden in them. */
    if (reader_visibility(reader).masking)
        return error_set(err, ERROR_FORBIDDEN, "reading many timelines needs the operator role");
    return reader_connect(reader, err) &&
           letters_load_timelines(reader->db, letters, count, arena, err);
}

bool reader_follow_plan(Reader *reader, Id job, Id *cursor, Arena *arena, ChainEnds *out,
                        Error *err)
{
    if (!reader_connect(reader, err) ||
        !chains_follow_plan(reader->db, job, cursor, arena, out, err))
        return false;
    Letter **letters = ARENA_NEW(arena, Letter *, out->count);
    for (size_t i = 0; i < out->count; i++)
        letters[i] = (Letter *)out->items[i].letter;
    if (!letters_keep_owned(reader->db, reader->caller.scope, letters, out->count, err))
        return false;
    for (size_t i = 0; i < out->count; i++)
        out->items[i].letter = letters[i];
    return true;
}

bool reader_archived_months(Reader *reader, const Query *query, const char ***months, size_t *count,
                            Error *err)
{
    return reader_connect(reader, err) &&
           search_archived_months(reader->db, query, reader->arena, months, count, err);
}

bool reader_sample(Reader *reader, Sample *sample, Arena *arena, Found *out, Error *err)
{
    sample->visibility = reader_visibility(reader);
    return reader_connect(reader, err) && sample_step(reader->db, sample, arena, out, err) &&
           give_found(reader, out, arena, err);
}

static bool find_letter(Reader *reader, Id id, Letter **letter, Cause **cause, Error *err)
{
    if (letter_get(reader->db, id, reader->arena, letter, err))
        return cause_get(reader->db, cause_id_of((*letter)->cause_id), reader->arena, cause, err);
    return err->code == ERROR_NOT_FOUND &&
           archive_get(&reader->archive, id, reader->arena, letter, cause, err);
}

bool reader_get(Reader *reader, Id id, Letter **letter, Cause **cause, Error *err)
{
    Visibility visibility = reader_visibility(reader);
    *letter = NULL;
    if (!reader_connect(reader, err))
        return false;
    /* That a letter was erased is not said either, since nobody knows whose it was. */
    if (!find_letter(reader, id, letter, cause, err) &&
        (err->code != ERROR_NOT_FOUND || !visibility.scope || *letter))
        return false;
    if (!give_content(reader, letter, 1, reader->arena, err))
        return false;
    if (!*letter)
        return error_set(err, ERROR_NOT_FOUND, "there is no letter %s",
                         id_format(reader->arena, id));
    /* A cause from 0.1.0 may have the letters of several dead-letter queues. */
    if (!scope_owns_cause(visibility.scope, *cause)) {
        *cause = cause_of(reader->arena, *letter);
        (*cause)->id = (*letter)->cause_id;
    }
    if (visibility.masking)
        cause_take_texts(reader->arena, reader->config, *letter, *cause);
    return true;
}

static bool mask_causes(Reader *reader, Causes causes, Error *err)
{
    g_autofree Id *ids = g_new(Id, causes.count);
    g_autofree Letter **letters = g_new(Letter *, causes.count);
    if (!causes_newest_letters(reader->db, causes, ids, err))
        return false;
    for (size_t at = 0, loaded = 0; at < causes.count; at += loaded) {
        g_autoptr(Arena) scratch = arena_new();
        if (!letters_load(reader->db, ids + at, causes.count - at, SAMPLE_BYTES, scratch, letters,
                          &loaded, err))
            return false;
        mask_letters(reader, letters, loaded, scratch);
        for (size_t i = 0; i < loaded; i++) {
            cause_take_texts(scratch, reader->config, letters[i], causes.items[at + i]);
            causes.items[at + i] = proto_copy(reader->arena, causes.items[at + i]);
        }
    }
    return true;
}

bool reader_get_causes(Reader *reader, Numbers ids, Causes *out, Error *err)
{
    Causes stored;
    if (!reader_connect(reader, err) ||
        !causes_get(reader->db, ids.items, ids.count, reader->arena, &stored, err))
        return false;
    *out = (Causes){stored.items, 0};
    for (size_t i = 0; i < stored.count; i++)
        if (scope_owns_cause(reader->caller.scope, stored.items[i]))
            out->items[out->count++] = stored.items[i];
    return !reader_visibility(reader).masking || out->count == 0 || mask_causes(reader, *out, err);
}

bool reader_get_cause(Reader *reader, int64_t id, Cause **out, Error *err)
{
    Causes causes;
    if (!reader_get_causes(reader, (Numbers){&id, 1}, &causes, err))
        return false;
    if (causes.count == 0)
        return cause_refuse_unknown(id, err);
    *out = causes.items[0];
    return true;
}

bool reader_origins(Reader *reader, const Numbers **out, Error *err)
{
    return reader_connect(reader, err) &&
           origins_owned(reader->db, reader->caller.scope, reader->arena, out, err);
}

bool reader_get_job(Reader *reader, Id id, JobRecord *out, Error *err)
{
    const Numbers *origins = NULL;
    return reader_origins(reader, &origins, err) &&
           job_get_within(reader->db, id, origins, reader->arena, out, err);
}
