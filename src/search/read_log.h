/* search/read_log.h: the letters whose content one call has been given, for the audit log. */
#pragma once
#include "letter/letter.h"
#include "store/store.h"

typedef struct ReadLog ReadLog;
ReadLog *read_log_new(void);
void read_log_free(ReadLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadLog, read_log_free)

/* Both take a NULL log. Letters may be NULL too. */
void read_log_add(ReadLog *log, Letter *const *letters, size_t count);
/* For a caller who will be shown nothing of those that were added so far. */
void read_log_clear(ReadLog *log);
bool read_log_is_empty(const ReadLog *log);

typedef struct {
    const char *actor;
    const char *method;
    const void *request;
    bool is_export;
} ReadCall;

MUST_USE bool read_log_write(const ReadLog *log, Db *db, ReadCall call, Error *err);
