/* letter/jms/primitives.c: the tags are those of ActiveMQ's MarshallingSupport. */
#include "letter/jms/primitives.h"

#include "letter/jms/java_text.h"

enum {
    /* A value can take one byte on the wire and a hundred in memory. */
    VALUES_MAX = 100000,
    /* ActiveMQ's own threshold for the longer form of a string. */
    SHORT_STRING_BYTES = INT16_MAX / 4,
};

typedef enum {
    TAG_NULL,
    TAG_BOOLEAN,
    TAG_BYTE,
    TAG_CHAR,
    TAG_SHORT,
    TAG_INT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_FLOAT,
    TAG_STRING,
    TAG_BYTES,
    TAG_MAP,
    TAG_LIST,
    TAG_LONG_STRING,
    TAG_NONE,
} Tag;

static const struct {
    Header__ValueCase value;
    size_t width; /* Of the number, the length or the count that follows the tag. */
    const char *java_type;
} tags[] = {
    [TAG_NULL] = {HEADER__VALUE__NOT_SET, 0, "null"},
    [TAG_BOOLEAN] = {HEADER__VALUE_BOOLEAN, 1, "boolean"},
    [TAG_BYTE] = {HEADER__VALUE_INT8, 1, "byte"},
    [TAG_CHAR] = {HEADER__VALUE_CHARACTER, 2, "char"},
    [TAG_SHORT] = {HEADER__VALUE_INT16, 2, "short"},
    [TAG_INT] = {HEADER__VALUE_INT32, 4, "int"},
    [TAG_LONG] = {HEADER__VALUE_INT64, 8, "long"},
    [TAG_DOUBLE] = {HEADER__VALUE_DOUBLE_BITS, 8, "double"},
    [TAG_FLOAT] = {HEADER__VALUE_FLOAT_BITS, 4, "float"},
    [TAG_STRING] = {HEADER__VALUE_TEXT, 2, "String"},
    [TAG_BYTES] = {HEADER__VALUE_BYTES, 4, "byte[]"},
    [TAG_MAP] = {HEADER__VALUE_CONTAINER, 4, "Map"},
    [TAG_LIST] = {HEADER__VALUE_CONTAINER, 4, "List"},
    [TAG_LONG_STRING] = {HEADER__VALUE_TEXT, 4, "String"},
};

static Tag tag_of(const Header *header)
{
    if (header->value_case == HEADER__VALUE_CONTAINER &&
        header->container != CONTAINER__CONTAINER_TABLE)
        return TAG_LIST;
    if (header->value_case == HEADER__VALUE_TEXT && header->text.len >= SHORT_STRING_BYTES)
        return TAG_LONG_STRING;
    Tag tag = TAG_NULL;
    while (tag < TAG_NONE && tags[tag].value != header->value_case)
        tag++;
    return tag;
}

bool primitive_is_native(const Header *header)
{
    return tag_of(header) != TAG_NONE;
}

const char *primitive_java_type(const Header *header)
{
    return tags[tag_of(header)].java_type;
}

/* A map or a list that is being read. */
typedef struct {
    uint64_t remaining;
    bool named;
} Level;

/* A null map has a count of -1. */
static uint64_t members_of(uint64_t count)
{
    return count == UINT32_MAX ? 0 : count;
}

uint64_t primitives_read_count(WireReader *in)
{
    return in->rest.len > 0 ? members_of(wire_read_number(in, 4)) : 0;
}

uint64_t primitive_read(WireReader *in, Header *header)
{
    Tag tag = (Tag)wire_read_number(in, 1);
    if (tag >= TAG_NONE) {
        in->failed = true;
        return 0;
    }
    uint64_t number = wire_read_number(in, tags[tag].width);
    header->value_case = tags[tag].value;
    switch (header->value_case) {
    case HEADER__VALUE_BOOLEAN:
        header->boolean = number != 0;
        break;
    case HEADER__VALUE_INT8:
        header->int8 = (int32_t)(number ^ 0x80) - 0x80;
        break;
    case HEADER__VALUE_INT16:
        header->int16 = (int16_t)number;
        break;
    case HEADER__VALUE_CHARACTER:
    case HEADER__VALUE_INT32:
    case HEADER__VALUE_FLOAT_BITS:
        header->uint32 = (uint32_t)number;
        break;
    case HEADER__VALUE_TEXT:
    case HEADER__VALUE_BYTES:
        header->bytes = wire_read(in, number);
        break;
    case HEADER__VALUE_CONTAINER:
        header->container =
            tag == TAG_MAP ? CONTAINER__CONTAINER_TABLE : CONTAINER__CONTAINER_ARRAY;
        return members_of(number);
    default:
        header->uint64 = number;
    }
    return 0;
}

/* One value, with all that is inside it. */
static bool read_entry(Arena *arena, WireReader *in, bool named, Message *into)
{
    size_t first = into->n_headers;
    Level levels[HEADER_DEPTH_MAX + 2] = {{1, named}};
    for (uint32_t depth = 0; depth <= HEADER_DEPTH_MAX && into->n_headers < VALUES_MAX;) {
        Bytes name = levels[depth].named ? wire_read_sized(in, 2) : BYTES("");
        Header *header = header_new(arena, java_text_decode(arena, name));
        header->depth = depth;
        levels[depth].remaining--;
        uint64_t members = primitive_read(in, header);
        levels[++depth] = (Level){members, tag_of(header) == TAG_MAP};
        if (in->failed || !java_text_fits(header->name))
            break;
        ARENA_APPEND(arena, into->headers, into->n_headers, header);
        while (depth > 0 && levels[depth].remaining == 0)
            depth--;
        if (depth == 0)
            return true;
    }
    into->n_headers = first;
    return false;
}

bool primitives_read_map(Arena *arena, Bytes encoded, Message *into)
{
    WireReader in = {.rest = encoded};
    for (uint64_t left = primitives_read_count(&in); left > 0; left--)
        if (!read_entry(arena, &in, true, into))
            return false;
    return !in.failed && in.rest.len == 0;
}

bool primitives_read_stream(Arena *arena, Bytes encoded, Message *into)
{
    for (WireReader in = {.rest = encoded}; in.rest.len > 0;)
        if (!read_entry(arena, &in, false, into))
            return false;
    return true;
}

void primitive_put(GString *out, const Header *header)
{
    Tag tag = tag_of(header);
    size_t width = tags[tag].width;
    wire_put_number(out, 1, tag);
    if (header->value_case == HEADER__VALUE_TEXT || header->value_case == HEADER__VALUE_BYTES) {
        wire_put_number(out, width, header->bytes.len);
        wire_put(out, header->bytes);
    } else if (header->value_case == HEADER__VALUE_CONTAINER) {
        wire_put_number(out, width, 0);
    } else if (width > 0) {
        wire_put_number(out, width, width == 8 ? header->uint64 : header->uint32);
    }
}

void primitives_put_map(GString *out, const Message *message)
{
    struct {
        size_t count_at;
        size_t count;
        bool named;
    } open[HEADER_DEPTH_MAX + 2] = {{out->len, 0, true}};
    wire_put_number(out, 4, 0);
    for (size_t i = 0; i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        size_t depth = MIN(header->depth, HEADER_DEPTH_MAX);
        wire_set_number(out, open[depth].count_at, 4, ++open[depth].count);
        if (open[depth].named)
            java_text_put(out, header->name);
        primitive_put(out, header);
        if (header->value_case == HEADER__VALUE_CONTAINER) {
            open[depth + 1].count_at = out->len - 4;
            open[depth + 1].count = 0;
            open[depth + 1].named = tag_of(header) == TAG_MAP;
        }
    }
}
