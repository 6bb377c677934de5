/* access/viewer.c: holding requests and answers to the viewer's lists. */
#include "access/viewer.h"

#include "base/clock.h"
#include "letter/query/query.h"
#include "protobuf/field.h"

#include <string.h>

/* Each looks only at fields that a viewer sees. */
static const TermKind open_terms[] = {
    TERM_ID,
    TERM_CAUSE,
    TERM_JOB,
    TERM_PLAN,
    TERM_BROKER,
    TERM_QUEUE,
    TERM_CONSUMER,
    TERM_PARTITION,
    TERM_REASON,
    TERM_STATE,
    TERM_REPLAYS,
    TERM_IS,
    TERM_SINCE,
    TERM_UNTIL,
    TERM_RECEIVED_SINCE,
    TERM_RECEIVED_UNTIL,
    TERM_TYPE,
    TERM_CODE,
};

static const char *open_fields(const ProtobufCMessageDescriptor *type)
{
    for (const ViewerFields *row = viewer_fields; row->type; row++)
        if (row->type == type)
            return row->fields;
    return "";
}

static bool has_word(const char *words, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

static bool is_open_term(TermKind kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(open_terms); i++)
        if (open_terms[i] == kind)
            return true;
    return false;
}

static bool check_query(const char *text, const BusinessKeys *keys, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Query *query = NULL;
    if (!query_parse(arena, text, keys, clock_now_us(), &query, err))
        return false;
    for (size_t i = 0; i < query->term_count; i++)
        if (!is_open_term(query->terms[i].kind) || term_reads_body(&query->terms[i]))
            return error_set(err, ERROR_FORBIDDEN,
                             "searching by %.100s needs the operator role: it looks at the "
                             "letters' content",
                             query->terms[i].text);
    return true;
}

static bool check_value(const ProtobufCFieldDescriptor *field, void *value,
                        const BusinessKeys *keys, Error *err)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return viewer_check_request(*(void **)value, keys, err);
    bool is_query = strcmp(field->name, "query") == 0;
    if (!is_query && strcmp(field->name, "by") != 0)
        return true;
    g_assert(field->type == PROTOBUF_C_TYPE_STRING);
    const char *text = *(char **)value;
    if (is_query)
        return check_query(text, keys, err);
    return g_ascii_strcasecmp(text, "hour") == 0 || g_ascii_strcasecmp(text, "consumer") == 0 ||
           error_set(err, ERROR_FORBIDDEN,
                     "splitting by anything but hour or consumer needs the operator role");
}

bool viewer_check_request(const void *request, const BusinessKeys *keys, Error *err)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)request)->descriptor;
    for (unsigned f = 0; f < type->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &type->fields[f];
        if (!proto_field_is_set(request, field))
            continue;
        if (!has_word(open_fields(type), field->name))
            return error_set(err, ERROR_FORBIDDEN, "setting %s needs the operator role",
                             field->name);
        char *values = NULL;
        size_t count = proto_field_values(request, field, &values);
        for (size_t i = 0; i < count; i++)
            if (!check_value(field, values + i * proto_field_size(field), keys, err))
                return false;
    }
    return true;
}

void viewer_redact(void *message)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    const char *open = open_fields(type);
    for (unsigned f = 0; f < type->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &type->fields[f];
        if (!has_word(open, field->name))
            proto_field_clear(message, field);
        char *values = NULL;
        size_t count = proto_field_values(message, field, &values);
        for (size_t i = 0; i < count && field->type == PROTOBUF_C_TYPE_MESSAGE; i++)
            viewer_redact(((void **)values)[i]);
    }
}
