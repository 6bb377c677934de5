/* broker/dialects/dialect.c: reading an origin and a failure from headers, by a dialect's row. */
#include "broker/dialects/dialect.h"

#include "base/clock.h"

enum {
    NAME_MAX_BYTES = 1000,
    TIME_MAX_BYTES = 64,
};

const Dialect *dialect_find(const Dialect *table, const Message *message)
{
    for (const Dialect *row = table; row->name; row++)
        for (size_t i = 0; i < G_N_ELEMENTS(row->marks) && row->marks[i]; i++)
            if (header_first(message, row->marks[i]))
                return row;
    return NULL;
}

char *dialect_name(Arena *arena, Bytes bytes)
{
    bool usable = bytes.len > 0 && bytes.len <= NAME_MAX_BYTES &&
                  g_utf8_validate_len((const char *)bytes.data, bytes.len, NULL);
    return usable ? arena_copy(arena, bytes.data, bytes.len) : arena_strdup(arena, "");
}

typedef struct {
    Arena *arena;
    const Dialect *dialect;
    const Message *message;
} Reader;

static const Header *newest(const Reader *reader, const char *name)
{
    if (!name)
        return NULL;
    return (reader->dialect->prepends ? header_first : header_last)(reader->message, name);
}

static void read_name(const Reader *reader, const char *name, const char **out)
{
    const Header *header = newest(reader, name);
    if (header)
        *out = dialect_name(reader->arena, header_bytes(header));
}

static void read_text(const Reader *reader, const char *const *names, size_t count, Bytes *out)
{
    for (size_t i = 0; i < count; i++) {
        Bytes text = header_to_text(reader->arena, newest(reader, names[i]));
        if (text.len > 0) {
            *out = text;
            return;
        }
    }
}

static bool parse_decimal(Bytes digits, int64_t most, int64_t *out)
{
    int64_t value = 0;
    for (size_t i = 0; i < digits.len; i++) {
        int digit = g_ascii_digit_value((char)digits.data[i]);
        if (digit < 0 || value > (most - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *out = value;
    return digits.len > 0;
}

/* False for a negative number too: frameworks write -1 for "none". */
static bool read_number(const Reader *reader, const char *name, size_t width, int64_t *out)
{
    const Header *header = newest(reader, name);
    if (reader->dialect->numbers == NUMBERS_DECIMAL)
        return parse_decimal(header_to_text(reader->arena, header),
                             width == sizeof(int32_t) ? INT32_MAX : INT64_MAX, out);
    Bytes bytes = header_bytes(header);
    if (bytes.len != width || bytes.data[0] > INT8_MAX)
        return false;
    *out = 0;
    for (size_t i = 0; i < width; i++)
        *out = *out << 8 | bytes.data[i];
    return true;
}

static void read_origin(const Reader *reader, Origin *origin)
{
    const Dialect *dialect = reader->dialect;
    int64_t number = 0;
    read_name(reader, dialect->queue, &origin->queue);
    read_name(reader, dialect->exchange, &origin->exchange);
    read_text(reader, &dialect->routing_key, 1, &origin->routing_key);
    read_text(reader, &dialect->consumer, 1, &origin->consumer);
    if (read_number(reader, dialect->partition, sizeof(int32_t), &number)) {
        origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
        origin->partition = (int32_t)number;
    }
    if (read_number(reader, dialect->offset, sizeof(int64_t), &number)) {
        origin->offset_value_case = ORIGIN__OFFSET_VALUE_OFFSET;
        origin->offset = number;
    }
}

static Timestamp *read_time(const Reader *reader)
{
    Bytes text = header_to_text(reader->arena, newest(reader, reader->dialect->time));
    int64_t time = 0;
    Error ignored;
    if (text.len == 0 || text.len > TIME_MAX_BYTES)
        return NULL;
    if (parse_decimal(text, INT64_MAX / MILLISECOND_US, &time))
        return timestamp_new(reader->arena, time * MILLISECOND_US);
    if (time_parse(bytes_to_text(reader->arena, text), &time, &ignored))
        return timestamp_new(reader->arena, time);
    return NULL;
}

static void read_failure(const Reader *reader, Failure *failure)
{
    const Dialect *dialect = reader->dialect;
    failure->reason = REASON__REASON_ERROR;
    read_text(reader, dialect->type, G_N_ELEMENTS(dialect->type), &failure->type);
    read_text(reader, dialect->text, G_N_ELEMENTS(dialect->text), &failure->text);
    read_text(reader, dialect->trace, G_N_ELEMENTS(dialect->trace), &failure->stack_trace);
    read_text(reader, &dialect->code, 1, &failure->code);
    Timestamp *time = read_time(reader);
    if (time)
        failure->time = time;
}

void dialect_read(Arena *arena, const Dialect *dialect, Letter *letter)
{
    Reader reader = {arena, dialect, letter->message};
    letter->source->dialect = dialect->name;
    read_origin(&reader, letter->origin);
    read_failure(&reader, letter->failure);
    if (dialect->refine)
        dialect->refine(arena, letter);
}

void dialect_strip(Arena *arena, const Dialect *table, Message *message)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_sized_new(64);
    for (const Dialect *row = table; row->name; row++)
        for (size_t i = 0; i < G_N_ELEMENTS(row->strip) && row->strip[i]; i++)
            g_ptr_array_add(patterns, (char *)row->strip[i]);
    header_remove(arena, message, (const char *const *)patterns->pdata, patterns->len);
}
