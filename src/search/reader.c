/* search/reader.c: a caller's connection, and the reads that it makes of the store and archive. */
#include "search/reader.h"

#include "archive/scan.h"
#include "base/clock.h"
#include "search/brokers.h"
#include "search/plan_terms.h"
#include "store/causes/causes.h"
#include "store/letters/letters.h"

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
    out->archive.db = NULL;
    out->db = db_acquire_second(reader->db);
    return out->db != NULL;
}

bool reader_check_query(Reader *reader, const Query *query, Error *err)
{
    if (plan_terms_need_check(query) &&
        !(reader_connect(reader, err) && plan_terms_check(reader->db, query, err)))
        return false;
    return !brokers_need_check(reader->config, query) ||
           (reader_connect(reader, err) && brokers_check(reader->db, reader->config, query, err));
}

bool reader_search(Reader *reader, Search *search, size_t limit, size_t byte_limit, Arena *arena,
                   Found *out, Error *err)
{
    return reader_connect(reader, err) &&
           search_step(reader->db, search, limit, byte_limit, arena, out, err);
}

bool reader_search_archive(Reader *reader, Search *search, size_t limit, size_t byte_limit,
                           Arena *arena, Found *out, Error *err)
{
    return query_refuse_plan(search->query, "in the archive", err) && reader_connect(reader, err) &&
           scan_step(&reader->archive, search, limit, byte_limit, arena, out, err);
}

bool reader_load(Reader *reader, const Id *ids, size_t count, size_t byte_limit, Arena *arena,
                 Letter **letters, size_t *loaded, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load(reader->db, ids, count, byte_limit, arena, letters, loaded, err);
}

bool reader_load_messages(Reader *reader, const Id *ids, size_t count, size_t byte_limit,
                          Arena *arena, Letter **letters, size_t *loaded, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load_messages(reader->db, ids, count, byte_limit, arena, letters, loaded, err);
}

bool reader_load_narrow(Reader *reader, IdList ids, Arena *arena, Letter **letters, Error *err)
{
    return reader_connect(reader, err) && letters_load_narrow(reader->db, ids, arena, letters, err);
}

bool reader_load_timelines(Reader *reader, Letter **letters, size_t count, Arena *arena, Error *err)
{
    return reader_connect(reader, err) &&
           letters_load_timelines(reader->db, letters, count, arena, err);
}

bool reader_follow_plan(Reader *reader, Id job, Id *cursor, Arena *arena, ChainEnds *out,
                        Error *err)
{
    return reader_connect(reader, err) &&
           chains_follow_plan(reader->db, job, cursor, arena, out, err);
}

bool reader_archived_months(Reader *reader, const Query *query, const char ***months, size_t *count,
                            Error *err)
{
    return reader_connect(reader, err) &&
           search_archived_months(reader->db, query, reader->arena, months, count, err);
}

bool reader_sample(Reader *reader, Sample *sample, Arena *arena, Found *out, Error *err)
{
    return reader_connect(reader, err) && sample_step(reader->db, sample, arena, out, err);
}

bool reader_get(Reader *reader, Id id, Letter **letter, Cause **cause, Error *err)
{
    if (!reader_connect(reader, err))
        return false;
    if (letter_get(reader->db, id, reader->arena, letter, err))
        return cause_get(reader->db, cause_id_of((*letter)->cause_id), reader->arena, cause, err);
    return err->code == ERROR_NOT_FOUND &&
           archive_get(&reader->archive, id, reader->arena, letter, cause, err);
}
