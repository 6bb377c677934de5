/* broker/dialects/pick.c: a pick finds its place, decodes the value, and cuts a part out of it. */
#include "broker/dialects/pick.h"

#include "base/clock.h"
#include "broker/dialects/php.h"
#include "json/encode.h"

#include <inttypes.h>
#include <string.h>

enum {
    ADDRESS_BYTES_MAX = 4096,
    TIME_BYTES_MAX = 64,
};

#define NO_HEADER SIZE_MAX
/* As seconds this is in the year 5138, and as milliseconds in 1973. */
#define SECONDS_MAX INT64_C(100000000000)

static bool is_named(const Header *header, Bytes name)
{
    return header->name.len == name.len && header->depth == 0 && bytes_equal(header->name, name);
}

static size_t find_last(const Message *message, Bytes name)
{
    for (size_t i = message->n_headers; i-- > 0;)
        if (is_named(message->headers[i], name))
            return i;
    return NO_HEADER;
}

/* Only in the first set of headers, which ends where `set_start` comes again. */
static size_t find_first(const Message *message, Bytes name, const char *set_start)
{
    size_t sets = 0;
    for (size_t i = 0; i < message->n_headers; i++) {
        if (set_start && is_named(message->headers[i], bytes_of_string(set_start)) && ++sets > 1)
            break;
        if (is_named(message->headers[i], name))
            return i;
    }
    return NO_HEADER;
}

static size_t find_header(const Picker *picker, const Pick *pick)
{
    const char *prepends = picker->dialect->prepends;
    const Message *message = picker->letter->message;
    return pick->oldest == (prepends != NULL) ? find_last(message, pick->field.header)
                                              : find_first(message, pick->field.header, prepends);
}

static bool read_header(const Picker *picker, const Pick *pick, Bytes *value)
{
    size_t index = find_header(picker, pick);
    if (index == NO_HEADER)
        return false;
    const Header *header =
        header_inside(picker->arena, picker->letter->message, index, pick->field.pointer);
    *value = header_to_text(picker->arena, header);
    return header != NULL;
}

static bool read_place(const Picker *picker, const Pick *pick, Bytes *value)
{
    const Letter *letter = picker->letter;
    const Source *source = letter->source;
    switch (pick->place) {
    case PLACE_LITERAL:
        *value = bytes_of_string(pick->value);
        return true;
    case PLACE_FIELD:
        return pick->field.kind == FIELD_HEADER
                   ? read_header(picker, pick, value)
                   : field_read(picker->arena, &pick->field, letter, value);
    case PLACE_PROPERTY:
        *value = G_STRUCT_MEMBER(Bytes, letter->message, pick->property_offset);
        return value->len > 0;
    case PLACE_RAW_BODY:
        *value = message_body(letter->message);
        return message_has_body(letter->message);
    case PLACE_PHP_BODY:
        return php_find(picker->arena, message_body(letter->message), pick->field.pointer, value);
    case PLACE_DEAD_LETTER_QUEUE:
        *value = bytes_of_string(source ? source->queue : "");
        return source != NULL;
    case PLACE_DELIVERY_EXCHANGE:
        *value = bytes_of_string(source ? source->exchange : "");
        return source != NULL;
    case PLACE_DELIVERY_KEY:
        *value = source ? source->routing_key : BYTES("");
        return source != NULL;
    }
    g_assert_not_reached();
}

/* The last segment of an address such as rabbitmq://host/vhost/orders?temporary=true. */
static bool decode_address(Arena *arena, Bytes *value)
{
    if (value->len > ADDRESS_BYTES_MAX || bytes_contain(*value, BYTES("\0")))
        return false;
    char *path = arena_copy(arena, value->data, value->len);
    path[strcspn(path, "?")] = '\0';
    const char *slash = strrchr(path, '/');
    g_autofree char *name = slash ? g_uri_unescape_string(slash + 1, NULL) : NULL;
    if (name)
        *value = bytes_copy(arena, bytes_of_string(name));
    return name != NULL;
}

/* Java's byte, int or long, unless it is negative. */
static bool decode_big_endian(Arena *arena, Bytes *value)
{
    bool has_width =
        value->len == 1 || value->len == sizeof(int32_t) || value->len == sizeof(int64_t);
    if (!has_width || value->data[0] > INT8_MAX)
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < value->len; i++)
        number = number << 8 | value->data[i];
    *value = bytes_of_string(arena_printf(arena, "%" PRIu64, number));
    return true;
}

/* Ruby and MIME break it into lines. */
static bool decode_base64(Arena *arena, Bytes *value)
{
    uint8_t *digits = ARENA_NEW(arena, uint8_t, value->len);
    size_t count = 0;
    for (size_t i = 0; i < value->len; i++)
        if (value->data[i] != '\n' && value->data[i] != '\r')
            digits[count++] = value->data[i];
    return base64_decode(arena, bytes_of(digits, count), value);
}

/* A JSON array's members, one on each line. Any other text stays as it is. */
static Bytes as_lines(Arena *arena, Bytes text)
{
    JsonValue array;
    if (!json_scan(text, &array) || *array.data != '[')
        return text;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (JsonMember member = {0}; json_next_member(array, &member);) {
        Bytes line = json_text(arena, member.value);
        g_string_append(lines, lines->len > 0 ? "\n" : "");
        g_string_append_len(lines, (const char *)line.data, (gssize)line.len);
    }
    return bytes_copy(arena, bytes_of(lines->str, lines->len));
}

static bool decode(Arena *arena, PickEncoding encoding, Bytes *value)
{
    switch (encoding) {
    case ENCODING_PLAIN:
    case ENCODING_DOTNET: /* It is about an object's members, which envelope.c reads. */
        return true;
    case ENCODING_ADDRESS:
        return decode_address(arena, value);
    case ENCODING_BASE64:
        return decode_base64(arena, value);
    case ENCODING_LINES:
        *value = as_lines(arena, *value);
        return true;
    case ENCODING_BIG_ENDIAN:
        return decode_big_endian(arena, value);
    }
    g_assert_not_reached();
}

/* Where `part` first begins in `text` from `start` on; past the end when it does not. */
static size_t find_part(Bytes text, size_t start, Bytes part)
{
    Bytes rest = bytes_slice(text, start, text.len);
    if (part.len == 0)
        return start;
    const uint8_t *at = rest.len > 0 ? memmem(rest.data, rest.len, part.data, part.len) : NULL;
    return at ? (size_t)(at - text.data) : text.len + 1;
}

static Bytes until_star(Bytes pattern)
{
    return bytes_slice(pattern, 0, find_part(pattern, 0, BYTES("*")));
}

/* Moves `text` past its shortest start that fits `pattern`. */
static bool skip_start(Bytes *text, Bytes pattern)
{
    size_t at = 0;
    for (size_t done = 0; done <= pattern.len;) {
        Bytes piece = until_star(bytes_slice(pattern, done, pattern.len));
        size_t found = find_part(*text, at, piece);
        if (found > text->len || (done == 0 && found > 0))
            return false;
        at = found + piece.len;
        done += piece.len + 1;
    }
    *text = bytes_slice(*text, at, text->len);
    return true;
}

/* Cuts off the longest end of `text` that fits `pattern`. */
static bool cut_end(Bytes *text, Bytes pattern)
{
    Bytes piece = until_star(pattern);
    size_t end = piece.len < pattern.len ? find_part(*text, 0, piece) : text->len - piece.len;
    if (end > text->len || !bytes_match_bytes(bytes_slice(*text, end, text->len), pattern))
        return false;
    *text = bytes_slice(*text, 0, end);
    return true;
}

static Bytes with_origin(const Picker *picker, Bytes pattern)
{
    Bytes mark = BYTES("{origin}");
    size_t at = find_part(pattern, 0, mark);
    if (at > pattern.len || !picker->origin)
        return pattern;
    return bytes_of_string(arena_printf(
        picker->arena, "%.*s%s%.*s", BYTES_FORMAT(bytes_slice(pattern, 0, at)), picker->origin,
        BYTES_FORMAT(bytes_slice(pattern, at + mark.len, pattern.len))));
}

static bool match(const Picker *picker, const char *text, Bytes *value)
{
    Bytes pattern = bytes_of_string(text);
    size_t kept = find_part(pattern, 0, BYTES("{}"));
    if (kept > pattern.len)
        return bytes_match_bytes(*value, with_origin(picker, pattern));
    return skip_start(value, with_origin(picker, bytes_slice(pattern, 0, kept))) &&
           cut_end(value, with_origin(picker, bytes_slice(pattern, kept + 2, pattern.len)));
}

bool pick_read(const Picker *picker, const Pick *pick, Bytes *value)
{
    Bytes found = {0};
    if (!read_place(picker, pick, &found) || (pick->empty && found.len > 0) ||
        !decode(picker->arena, pick->encoding, &found) ||
        (pick->match && !match(picker, pick->match, &found)) ||
        (pick->when.count > 0 && !picks_hold(picker, pick->when)) ||
        picks_hold(picker, pick->unless))
        return false;
    *value = found;
    return true;
}

bool pick_has_place(const Picker *picker, const Pick *pick)
{
    Bytes ignored;
    return read_place(picker, pick, &ignored);
}

const char *pick_name(const Pick *pick)
{
    return pick->place == PLACE_LITERAL ? pick->value : pick->from;
}

bool picker_fits(const Picker *picker)
{
    return picks_hold(picker, picker->dialect->when) &&
           !picks_hold(picker, picker->dialect->unless);
}

bool picks_hold(const Picker *picker, Picks picks)
{
    Bytes ignored;
    for (size_t i = 0; i < picks.count; i++)
        if (pick_read(picker, &picks.items[i], &ignored))
            return true;
    return false;
}

Bytes picks_text(const Picker *picker, Picks picks)
{
    Bytes value;
    for (size_t i = 0; i < picks.count; i++)
        if (pick_read(picker, &picks.items[i], &value) && value.len > 0)
            return value;
    return BYTES("");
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

bool picks_number(const Picker *picker, Picks picks, int64_t most, int64_t *out)
{
    Bytes value;
    for (size_t i = 0; i < picks.count; i++)
        if (pick_read(picker, &picks.items[i], &value) && parse_decimal(value, most, out))
            return true;
    return false;
}

/* The unit is told by the size. Only seconds keep a fraction. */
static bool parse_epoch(Bytes text, int64_t *time_us)
{
    size_t point = find_part(text, 0, BYTES("."));
    Bytes fraction = bytes_slice(text, point + 1, point + 1 + sizeof "000000" - 1);
    int64_t whole = 0;
    int64_t part_us = 0;
    if (!parse_decimal(bytes_slice(text, 0, point), INT64_MAX, &whole) ||
        (fraction.len > 0 && !parse_decimal(fraction, SECOND_US, &part_us)))
        return false;
    for (size_t digits = fraction.len; digits < sizeof "000000" - 1; digits++)
        part_us *= 10;
    *time_us = whole < SECONDS_MAX          ? whole * SECOND_US + part_us
               : whole < SECONDS_MAX * 1000 ? whole * MILLISECOND_US
                                            : whole;
    return whole > 0;
}

bool dialect_parse_time(Bytes text, int64_t *time_us)
{
    enum {
        DATE = sizeof "2026-11-03" - 1,
        SECONDS = sizeof "2026-11-03 10:00:00" - 1
    };
    if (text.len == 0 || text.len > TIME_BYTES_MAX ||
        !g_utf8_validate_len((char *)text.data, text.len, NULL))
        return false;
    if (find_part(text, 0, BYTES("-")) > text.len)
        return parse_epoch(text, time_us);
    /* Such as NServiceBus's "2026-11-03 10:00:00:123456 Z". */
    char plain[TIME_BYTES_MAX + 1] = "";
    for (size_t i = 0, size = 0; i < text.len; i++) {
        char c = (char)text.data[i];
        if (i == DATE || c != ' ')
            plain[size++] = (char)(i == DATE ? 'T' : i == SECONDS && c == ':' ? '.' : c);
    }
    Error ignored;
    return time_parse(plain, time_us, &ignored);
}

Timestamp *picks_time(const Picker *picker, Picks picks)
{
    Bytes value;
    int64_t time_us = 0;
    for (size_t i = 0; i < picks.count; i++)
        if (pick_read(picker, &picks.items[i], &value) && dialect_parse_time(value, &time_us))
            return timestamp_new(picker->arena, time_us);
    return NULL;
}

size_t picks_position(const Picker *picker, Picks picks)
{
    size_t position = 0;
    for (size_t i = 0; i < picks.count; i++) {
        const Pick *pick = &picks.items[i];
        bool is_header = pick->place == PLACE_FIELD && pick->field.kind == FIELD_HEADER;
        size_t index = is_header ? find_header(picker, pick) : NO_HEADER;
        if (index != NO_HEADER)
            position = MAX(position, index + 1);
    }
    return position;
}
