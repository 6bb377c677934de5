/* search/reader.h: who is reading letters, with what budget and cancel check. Every read of letters
 * for a caller goes through a Reader, so what must hold for all of them belongs here: it gives only
 * the letters of the caller's teams, masks them, and notes whose content it gave. */
#pragma once
#include "access/visibility.h"
#include "archive/archiver.h"
#include "search/read_log.h"
#include "store/causes/causes.h"
#include "store/jobs/jobs.h"
#include "store/letters/chains/chains.h"
#include "store/sampling/sample.h"

/* For one thread, and one call. */
typedef struct {
    Caller caller;
    const Config *config;
    Store *store;
    Archiver *archiver;
    Arena *arena;       /* For what is answered. */
    int64_t budget_us;  /* How long it may go on from step to step, once connected. */
    DbWatch *is_wanted; /* Fails once the caller has gone. May be NULL. */
    void *context;
    ReadLog *reads; /* NULL unless the answer may show content. */

    /* Set by reader_connect. A rule gives `db` itself, and reads no archive. */
    Db *db;
    Archive archive;
    int64_t connected_us;
} Reader;

Visibility reader_visibility(const Reader *reader);
MUST_USE bool reader_is_wanted(const Reader *reader, Error *err);
/* Fails once the caller has gone; otherwise takes a connection unless it has one. The connection's
 * statements are cancelled with the call. The functions that read call this themselves. */
MUST_USE bool reader_connect(Reader *reader, Error *err);
void reader_disconnect(Reader *reader);
bool reader_has_time(const Reader *reader);
/* A reader of the store for a second thread, with the same caller and budget. False when no
 * connection is spare. Disconnect it when that thread is done. */
bool reader_fork(const Reader *reader, Reader *out);

/* Refuses a query that names a masked field, or a broker or a plan which does not exist. */
MUST_USE bool reader_check_query(Reader *reader, const Query *query, Error *err);

/* As search_step, scan_step, letters_load and its kin, and search_archived_months. Another team's
 * letter is not in the store. */
MUST_USE bool reader_search(Reader *reader, Search *search, size_t limit, size_t byte_limit,
                            Arena *arena, Found *out, Error *err);
MUST_USE bool reader_search_archive(Reader *reader, Search *search, size_t limit, size_t byte_limit,
                                    Arena *arena, Found *out, Error *err);
MUST_USE bool reader_load(Reader *reader, const Id *ids, size_t count, size_t byte_limit,
                          Arena *arena, Letter **letters, size_t *loaded, Error *err);
MUST_USE bool reader_load_messages(Reader *reader, const Id *ids, size_t count, size_t byte_limit,
                                   Arena *arena, Letter **letters, size_t *loaded, Error *err);
MUST_USE bool reader_load_narrow(Reader *reader, IdList ids, Arena *arena, Letter **letters,
                                 Error *err);
MUST_USE bool reader_load_timelines(Reader *reader, Letter **letters, size_t count, Arena *arena,
                                    Error *err);
MUST_USE bool reader_archived_months(Reader *reader, const Query *query, const char ***months,
                                     size_t *count, Error *err);
/* As sample_step. */
MUST_USE bool reader_sample(Reader *reader, Sample *sample, Arena *arena, Found *out, Error *err);
/* As chains_follow_plan. */
MUST_USE bool reader_follow_plan(Reader *reader, Id job, Id *cursor, Arena *arena, ChainEnds *out,
                                 Error *err);
/* With its timeline, from the store or else from the archive. */
MUST_USE bool reader_get(Reader *reader, Id id, Letter **letter, Cause **cause, Error *err);

/* As causes_get and cause_get. Another team's cause is unknown. */
MUST_USE bool reader_get_causes(Reader *reader, Numbers ids, Causes *out, Error *err);
MUST_USE bool reader_get_cause(Reader *reader, int64_t id, Cause **out, Error *err);
/* As origins_owned, for lists of jobs and audit entries. */
MUST_USE bool reader_origins(Reader *reader, const Numbers **out, Error *err);
/* A job is unknown unless the caller's teams own all its letters and targets. */
MUST_USE bool reader_get_job(Reader *reader, Id id, JobRecord *out, Error *err);
