/* letter/header.c: finding, showing, editing and checking headers. */
#include "letter/header.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_named(const Header *header, const char *name)
{
    return header->depth == 0 && bytes_is(header->name, name);
}

const Header *header_first(const Message *message, const char *name)
{
    for (size_t i = 0; message && i < message->n_headers; i++)
        if (is_named(message->headers[i], name))
            return message->headers[i];
    return NULL;
}

const Header *header_last(const Message *message, const char *name)
{
    for (size_t i = message ? message->n_headers : 0; i-- > 0;)
        if (is_named(message->headers[i], name))
            return message->headers[i];
    return NULL;
}

size_t header_skip(const Message *message, size_t index)
{
    size_t next = index + 1;
    while (next < message->n_headers &&
           message->headers[next]->depth > message->headers[index]->depth)
        next++;
    return next;
}

/* Its index, or 0 for none. */
static size_t find_member(const Message *message, size_t container, Bytes step)
{
    bool is_array = message->headers[container]->container == CONTAINER__CONTAINER_ARRAY;
    size_t wanted = SIZE_MAX;
    size_t found = 0;
    if (is_array && !bytes_is(step, "-") && !json_step_index(step, &wanted))
        return 0;
    for (size_t i = container + 1, end = header_skip(message, container), place = 0; i < end;
         i = header_skip(message, i), place++)
        if (is_array ? place == wanted || bytes_is(step, "-")
                     : bytes_equal(message->headers[i]->name, step))
            found = i;
    return found;
}

static const Header *find_in_json(Arena *arena, Bytes text, const Bytes *steps, size_t count)
{
    JsonValue value;
    if (!json_scan(text, &value))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        JsonMember member = {0};
        if (*value.data == '[' && bytes_is(steps[i], "-"))
            while (json_next_member(value, &member))
                continue;
        else if (!json_has_members(value) || json_step_find(value, steps[i], &member) == 0)
            return NULL;
        if (member.value.len == 0)
            return NULL;
        value = member.value;
    }
    return header_new_json(arena, BYTES(""), value);
}

const Header *header_inside(Arena *arena, const Message *message, size_t index, JsonPointer pointer)
{
    for (size_t step = 0; step < pointer.count; step++) {
        const Header *header = message->headers[index];
        if (header->value_case != HEADER__VALUE_CONTAINER)
            return find_in_json(arena, header_bytes(header), pointer.steps + step,
                                pointer.count - step);
        index = find_member(message, index, pointer.steps[step]);
        if (index == 0)
            return NULL;
    }
    return message->headers[index];
}

Bytes header_bytes(const Header *header)
{
    if (header && header->value_case == HEADER__VALUE_TEXT)
        return header->text;
    return header && header->value_case == HEADER__VALUE_BYTES ? header->bytes : BYTES("");
}

/* The fewest digits that read back as the same number. */
static char *format_real(Arena *arena, double value, bool single)
{
    for (int digits = single ? 6 : 15;; digits++) {
        char format[8];
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        double read = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
        if (isnan(value) || (single ? (float)read == (float)value : read == value))
            return arena_strdup(arena, text);
    }
}

static char *format_decimal(Arena *arena, const Decimal *decimal)
{
    int scale = (int)MIN(decimal->scale, UINT8_MAX);
    const char *digits = arena_printf(arena, "%0*" PRIu32, scale + 1, decimal->digits);
    int whole = (int)strlen(digits) - scale;
    return arena_printf(arena, "%.*s%s%s", whole, digits, scale > 0 ? "." : "", digits + whole);
}

static const char *format_scalar(Arena *arena, const Header *header)
{
    union {
        uint32_t bits;
        float value;
    } single = {header->float_bits};
    union {
        uint64_t bits;
        double value;
    } wide = {header->double_bits};
    char character[8] = "";

    switch (header->value_case) {
    case HEADER__VALUE_BOOLEAN:
        return header->boolean ? "true" : "false";
    case HEADER__VALUE_INT8:
    case HEADER__VALUE_INT16:
    case HEADER__VALUE_INT32:
        return arena_printf(arena, "%" PRId32, header->int32);
    case HEADER__VALUE_UINT8:
    case HEADER__VALUE_UINT16:
    case HEADER__VALUE_UINT32:
        return arena_printf(arena, "%" PRIu32, header->uint32);
    case HEADER__VALUE_INT64:
        return arena_printf(arena, "%" PRId64, header->int64);
    case HEADER__VALUE_UINT64:
    case HEADER__VALUE_TIMESTAMP:
        return arena_printf(arena, "%" PRIu64, header->uint64);
    case HEADER__VALUE_FLOAT_BITS:
        return format_real(arena, single.value, true);
    case HEADER__VALUE_DOUBLE_BITS:
        return format_real(arena, wide.value, false);
    case HEADER__VALUE_DECIMAL:
        return format_decimal(arena, header->decimal);
    case HEADER__VALUE_CHARACTER:
        g_unichar_to_utf8(g_unichar_validate(header->character) ? header->character : 0xfffd,
                          character);
        return arena_strdup(arena, character);
    default:
        return "";
    }
}

Bytes header_to_text(Arena *arena, const Header *header)
{
    Bytes bytes = header_bytes(header);
    return bytes.len > 0 || !header ? bytes : bytes_of_string(format_scalar(arena, header));
}

bool header_is_number(const Header *header)
{
    return header->value_case >= HEADER__VALUE_INT8 &&
           header->value_case <= HEADER__VALUE_TIMESTAMP;
}

/* False when the name is longer than any that is looked for. */
static bool lower_name(const Header *header, char (*name)[64])
{
    if (header->name.len >= sizeof *name)
        return false;
    for (size_t i = 0; i < header->name.len; i++)
        (*name)[i] = g_ascii_tolower((char)header->name.data[i]);
    (*name)[header->name.len] = '\0';
    return true;
}

static bool speaks_of_retries(const char *name)
{
    return strstr(name, "retry") || strstr(name, "retries") || strstr(name, "attempt") ||
           strstr(name, "redeliver");
}

bool header_names_retries(const Header *header)
{
    char name[64];
    return lower_name(header, &name) && speaks_of_retries(name);
}

bool header_changes_in_transit(const Header *header)
{
    static const char *const prefixes[] = {"x-death",
                                           "x-first-death-",
                                           "x-last-death-",
                                           "x-delivery-count",
                                           "x-acquired-count",
                                           "x-stream-offset",
                                           "x-exception-",
                                           "x-original-",
                                           "kafka_",
                                           "spring",
                                           "jmsxdeliverycount",
                                           "dlqdeliveryfailurecause",
                                           "_amq",
                                           "reconsumetimes",
                                           "delay_time",
                                           "mt-",
                                           "nservicebus.",
                                           "traceparent",
                                           "tracestate",
                                           "b3",
                                           "x-b3-",
                                           "uber-trace-id",
                                           "x-datadog-",
                                           "sentry-trace",
                                           "diagnostic-id"};
    char name[64];
    if (!lower_name(header, &name))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (*name == *prefixes[i] && g_str_has_prefix(name, prefixes[i]))
            return true;
    return speaks_of_retries(name);
}

Header *header_new(Arena *arena, Bytes name)
{
    Header *header = PROTO_NEW(arena, header);
    header->name = name;
    return header;
}

Header *header_new_text(Arena *arena, Bytes name, Bytes text)
{
    Header *header = header_new(arena, name);
    header->value_case = HEADER__VALUE_TEXT;
    header->text = text;
    return header;
}

Header *header_new_json(Arena *arena, Bytes name, JsonValue value)
{
    Header *header = header_new(arena, name);
    gint64 number = 0;
    if (bytes_is(value, "true") || bytes_is(value, "false")) {
        header->value_case = HEADER__VALUE_BOOLEAN;
        header->boolean = bytes_is(value, "true");
    } else if (value.len <= sizeof "-9223372036854775808" &&
               g_ascii_string_to_signed(bytes_to_text(arena, value), 10, INT64_MIN, INT64_MAX,
                                        &number, NULL)) {
        header->value_case = HEADER__VALUE_INT64;
        header->int64 = number;
    } else if (!bytes_is(value, "null")) {
        header->value_case = HEADER__VALUE_TEXT;
        header->text = json_text(arena, value);
    }
    return header;
}

void header_add(Arena *arena, Message *message, Header *header)
{
    Header **headers = ARENA_NEW(arena, Header *, message->n_headers + 1);
    for (size_t i = 0; i < message->n_headers; i++)
        headers[i] = message->headers[i];
    headers[message->n_headers++] = header;
    message->headers = headers;
}

void header_remove(Arena *arena, Message *message, const char *const *patterns, size_t count)
{
    Header **kept = ARENA_NEW(arena, Header *, message->n_headers);
    size_t kept_count = 0;
    bool removing = false;
    for (size_t i = 0; i < message->n_headers; i++) {
        Header *header = message->headers[i];
        if (header->depth == 0)
            removing = false;
        for (size_t p = 0; header->depth == 0 && !removing && p < count; p++)
            removing = bytes_match(header->name, patterns[p]);
        if (!removing)
            kept[kept_count++] = header;
    }
    message->headers = kept;
    message->n_headers = kept_count;
}

static bool fits_its_type(const Header *header)
{
    switch (header->value_case) {
    case HEADER__VALUE_INT8:
        return header->int8 == (int8_t)header->int8;
    case HEADER__VALUE_INT16:
        return header->int16 == (int16_t)header->int16;
    case HEADER__VALUE_UINT8:
        return header->uint8 <= UINT8_MAX;
    case HEADER__VALUE_UINT16:
    case HEADER__VALUE_CHARACTER:
        return header->uint16 <= UINT16_MAX;
    case HEADER__VALUE_DECIMAL:
        return header->decimal->scale <= UINT8_MAX;
    case HEADER__VALUE_CONTAINER:
        return header->container != CONTAINER__CONTAINER_UNSPECIFIED;
    default:
        return true;
    }
}

bool headers_check(const Message *message, Error *err)
{
    uint32_t deepest = 0;
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        if (header->depth > deepest)
            return error_set(err, ERROR_INVALID,
                             "headers[%zu] has depth %" PRIu32 " but is in no table or array", i,
                             header->depth);
        if (header->depth > HEADER_DEPTH_MAX)
            return error_set(err, ERROR_TOO_LARGE,
                             "headers[%zu] is nested deeper than the limit of %d levels", i,
                             HEADER_DEPTH_MAX);
        if (!fits_its_type(header))
            return error_set(err, ERROR_INVALID, "headers[%zu] does not fit its type", i);
        deepest = header->depth + (header->value_case == HEADER__VALUE_CONTAINER);
    }
    return true;
}
