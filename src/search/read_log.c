/* search/read_log.c: counts the letters, and words the entry from the request. */
#include "search/read_log.h"

#include "base/digest.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "protobuf/field.h"
#include "store/audit.h"
#include "store/letters/hashes.h"

struct ReadLog {
    uint64_t count;
    uint64_t answer;    /* A sum over the letters' ids, whatever their order. */
    GHashTable *causes; /* Their ids, as numbers. */
};

ReadLog *read_log_new(void)
{
    ReadLog *log = g_new0(ReadLog, 1);
    log->causes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return log;
}

void read_log_free(ReadLog *log)
{
    if (log)
        g_hash_table_unref(log->causes);
    g_free(log);
}

void read_log_add(ReadLog *log, Letter *const *letters, size_t count)
{
    for (size_t i = 0; log && i < count; i++) {
        int64_t cause = 0;
        Error ignored;
        if (!letters[i])
            continue;
        log->count++;
        log->answer += (uint64_t)digest_int64(DIGEST_OF(bytes_of_string(letters[i]->id)));
        /* An archive's file may have any text there. No team owns the cause 0. */
        if (!cause_id_parse(letters[i]->cause_id, &cause, &ignored))
            cause = 0;
        if (!g_hash_table_contains(log->causes, &cause))
            g_hash_table_add(log->causes, g_memdup2(&cause, sizeof cause));
    }
}

void read_log_clear(ReadLog *log)
{
    if (!log)
        return;
    log->count = log->answer = 0;
    g_hash_table_remove_all(log->causes);
}

bool read_log_is_empty(const ReadLog *log)
{
    return !log || log->count == 0;
}

/* The values of a text field, between commas. Empty when the request has no such field. */
static const char *request_text(Arena *arena, const void *request, const char *name)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        ((const ProtobufCMessage *)request)->descriptor, name);
    char *values = NULL;
    size_t count = field ? proto_field_values(request, field, &values) : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count && text->len < QUERY_BYTES_MAX; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", ((char **)values)[i]);
    return bytes_to_text(arena, bytes_slice(bytes_of(text->str, text->len), 0, QUERY_BYTES_MAX));
}

static const char *query_of(Arena *arena, const void *request)
{
    bool is_of_job =
        ((const ProtobufCMessage *)request)->descriptor == &get_job_balance_request__descriptor;
    const char *id = request_text(arena, request, "id");
    const char *ids = *id ? id : request_text(arena, request, "letter_ids");
    return *ids ? arena_printf(arena, "%s:%s", is_of_job ? "plan" : "id", ids)
                : request_text(arena, request, "query");
}

static const char *detail_of(Arena *arena, ReadCall call)
{
    static const char *const selectors[] = {"by", "sum", "columns"};
    const char *detail = call.method;
    for (size_t i = 0; i < G_N_ELEMENTS(selectors); i++) {
        const char *value = request_text(arena, call.request, selectors[i]);
        if (*value)
            detail = arena_printf(arena, "%s, %s %s", detail, selectors[i], value);
    }
    return detail;
}

bool read_log_write(const ReadLog *log, Db *db, ReadCall call, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    AuditedRead read = {AUDIT_ENTRY__INIT, .answer = (int64_t)log->answer};
    read.entry.actor = call.actor;
    read.entry.action = call.is_export ? "export" : "read";
    read.entry.query = query_of(arena, call.request);
    read.entry.detail = detail_of(arena, call);
    read.entry.count = log->count;
    /* Each export is another copy that has left dlo. */
    read.stands_alone = call.is_export && *request_text(arena, call.request, "page_token") == '\0';
    GHashTableIter causes;
    g_hash_table_iter_init(&causes, log->causes);
    for (void *cause = NULL; g_hash_table_iter_next(&causes, &cause, NULL);)
        ARENA_APPEND(arena, read.causes.items, read.causes.count, *(int64_t *)cause);
    return audit_write_read(db, &read, err) || error_wrap(err, "recording the read");
}
