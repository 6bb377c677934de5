/* access/masks/secrets.c: reduces values and texts to their letters and digits, and compares those.
 */
#include "access/masks/secrets.h"

#include <string.h>

enum {
    /* A shorter value is everywhere by chance, and hiding it there would give it away. */
    SECRET_BYTES_MIN = 3,
    /* A shorter value is hidden only where it is a word of its own. */
    DISTINCT_BYTES = 6,
    /* A value that was cut short is hidden if this much of it is left. */
    BEGINNING_BYTES_MIN = 8,
    REFERENCE_DIGITS_MAX = 6,
    SECRETS_MAX = 10000,
    SEARCHED_BYTES_MAX = 1 << 28,
    UTF8_BYTES_MAX = 4,
};

struct Secrets {
    Arena *arena;
    Bytes *items; /* Reduced. */
    size_t count;
    bool has_left_out;
    GString *reduced; /* Of the text at hand... */
    uint32_t *places; /* ...and for each of its bytes, where that character began in the text. */
    size_t place_room;
};

Secrets *secrets_new(void)
{
    Secrets *secrets = g_new(Secrets, 1);
    *secrets = (Secrets){arena_new(), .reduced = g_string_new(NULL)};
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    if (!secrets)
        return;
    g_string_free(secrets->reduced, true);
    g_free(secrets->places);
    arena_free(secrets->arena);
    g_free(secrets);
}

/* The value of so many digits after the prefix, or -1. */
static int escape_at(Bytes text, size_t at, const char *prefix, int base, size_t digits)
{
    size_t start = at + strlen(prefix);
    if (start + digits > text.len || memcmp(text.data + at, prefix, start - at) != 0)
        return -1;
    int value = 0;
    for (size_t i = start; i < start + digits; i++) {
        int digit = g_ascii_xdigit_value((char)text.data[i]);
        if (digit < 0 || digit >= base)
            return -1;
        value = value * base + digit;
    }
    return value;
}

/* One byte, as itself or as a URL or Python writes it. */
static uint8_t take_byte(Bytes text, size_t *at, bool unescapes)
{
    const char *prefix = text.data[*at] == '%' ? "%" : "\\x";
    int escaped = unescapes ? escape_at(text, *at, prefix, 16, 2) : -1;
    if (escaped < 0)
        return text.data[(*at)++];
    *at += strlen(prefix) + 2;
    return (uint8_t)escaped;
}

/* A character as XML and HTML write it, or 0. Those with names are no letters, so any will do. */
static gunichar take_reference(Bytes text, size_t *at)
{
    static const char *const names[] = {"&amp;", "&apos;", "&quot;", "&lt;", "&gt;", "&nbsp;"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (bytes_has_prefix(bytes_slice(text, *at, text.len), names[i])) {
            *at += strlen(names[i]);
            return ' ';
        }
    }
    for (size_t digits = 1; digits <= REFERENCE_DIGITS_MAX; digits++) {
        int hex = escape_at(text, *at, "&#x", 16, digits);
        int code = hex >= 0 ? hex : escape_at(text, *at, "&#", 10, digits);
        size_t end = *at + strlen(hex >= 0 ? "&#x" : "&#") + digits;
        if (code > 0 && end < text.len && text.data[end] == ';') {
            *at = end + 1;
            return (gunichar)code;
        }
    }
    return 0;
}

/* A byte that begins no UTF-8 is taken for Latin-1. */
static gunichar take_character(Bytes text, size_t *at, bool unescapes)
{
    gunichar referred = unescapes && text.data[*at] == '&' ? take_reference(text, at) : 0;
    if (referred)
        return referred;
    if (unescapes && text.data[*at] == '\\' && *at + 1 < text.len) {
        int unit = escape_at(text, *at, "\\u", 16, 4);
        bool is_control = text.data[*at + 1] != '\0' && strchr("nrt", text.data[*at + 1]);
        if (unit >= 0 || is_control) {
            *at += is_control ? strlen("\\n") : strlen("\\u0000");
            return is_control ? ' ' : (gunichar)unit;
        }
    }
    uint8_t utf8[UTF8_BYTES_MAX] = {take_byte(text, at, unescapes)};
    if (utf8[0] < 0x80)
        return utf8[0];
    size_t size = MIN((size_t)g_utf8_skip[utf8[0]], sizeof utf8);
    size_t end = *at;
    for (size_t i = 1; i < size && end < text.len; i++)
        utf8[i] = take_byte(text, &end, unescapes);
    gunichar character = g_utf8_get_char_validated((const char *)utf8, (gssize)size);
    if (!g_unichar_validate(character))
        return utf8[0];
    *at = end;
    return character;
}

static void reduce(Secrets *secrets, Bytes text, bool unescapes)
{
    GString *reduced = g_string_truncate(secrets->reduced, 0);
    g_assert(text.len <= UINT32_MAX);
    for (size_t at = 0; at < text.len;) {
        uint32_t place = (uint32_t)at;
        size_t size = reduced->len;
        gunichar character = take_character(text, &at, unescapes);
        if (character < 0x80 && g_ascii_isalnum(character))
            g_string_append_c(reduced, g_ascii_tolower((char)character));
        /* JSON escapes those past U+FFFF as two halves, which are no letters. */
        else if (character >= 0x80 && character <= 0xffff && g_unichar_isalnum(character))
            g_string_append_unichar(reduced, g_unichar_tolower(character));
        if (reduced->len > secrets->place_room) {
            secrets->place_room = MAX(2 * reduced->len, text.len);
            secrets->places = g_renew(uint32_t, secrets->places, secrets->place_room);
        }
        while (size < reduced->len)
            secrets->places[size++] = place;
    }
}

static bool has_escapes(Bytes text)
{
    return bytes_contain(text, BYTES("%")) || bytes_contain(text, BYTES("\\")) ||
           bytes_contain(text, BYTES("&"));
}

void secrets_add(Secrets *secrets, Bytes value)
{
    for (int unescapes = 0; unescapes <= has_escapes(value); unescapes++) {
        reduce(secrets, value, unescapes);
        if (secrets->reduced->len < SECRET_BYTES_MIN || bytes_is(value, MASKED))
            continue;
        secrets->has_left_out |= secrets->count == SECRETS_MAX;
        if (!secrets->has_left_out)
            ARENA_APPEND(
                secrets->arena, secrets->items, secrets->count,
                bytes_copy(secrets->arena, bytes_of(secrets->reduced->str, secrets->reduced->len)));
    }
}

bool secrets_can_search(const Secrets *secrets, size_t size)
{
    return !secrets->has_left_out && secrets->count * size <= SEARCHED_BYTES_MAX;
}

void secrets_shed(Secrets *secrets, size_t size)
{
    secrets->count = MIN(secrets->count, SEARCHED_BYTES_MAX / MAX(size, 1));
}

typedef struct {
    const Secrets *secrets;
    Bytes text;
    bool unescapes;
    bool *is_hidden; /* For each byte of the text. NULL until one is. */
} Hiding;

static size_t end_of(const Hiding *hiding, size_t index)
{
    size_t at = hiding->secrets->places[index];
    take_character(hiding->text, &at, hiding->unescapes);
    return at;
}

/* Whether a word or a decimal goes on from the reduced byte before `index` to the one at it. Only
 * ASCII can tell, since many scripts put no space between words. */
static bool goes_on_at(const Hiding *hiding, size_t index)
{
    const GString *reduced = hiding->secrets->reduced;
    if (index == 0 || index == reduced->len)
        return false;
    char before = reduced->str[index - 1];
    char after = reduced->str[index];
    Bytes between =
        bytes_slice(hiding->text, end_of(hiding, index - 1), hiding->secrets->places[index]);
    return between.len == 0
               ? g_ascii_isalnum(before) && g_ascii_isalnum(after)
               : g_ascii_isdigit(before) && g_ascii_isdigit(after) && bytes_is(between, ".");
}

static void mark(Hiding *hiding, size_t first, size_t last)
{
    if (!hiding->is_hidden)
        hiding->is_hidden = g_new0(bool, hiding->text.len);
    size_t start = hiding->secrets->places[first];
    memset(hiding->is_hidden + start, true, end_of(hiding, last) - start);
}

static void mark_repeats(Hiding *hiding, Bytes secret)
{
    const GString *reduced = hiding->secrets->reduced;
    for (size_t from = 0; from + secret.len <= reduced->len;) {
        const char *found =
            memmem(reduced->str + from, reduced->len - from, secret.data, secret.len);
        if (!found)
            return;
        size_t first = (size_t)(found - reduced->str);
        from = first + secret.len;
        if (secret.len < DISTINCT_BYTES &&
            (goes_on_at(hiding, first) || goes_on_at(hiding, from))) {
            from = first + 1;
            continue;
        }
        mark(hiding, first, from - 1);
    }
}

static bool is_cut_after(const Hiding *hiding, size_t index)
{
    Bytes rest = bytes_slice(hiding->text, end_of(hiding, index), hiding->text.len);
    /* The last is Jackson's. */
    return rest.len == 0 || bytes_has_prefix(rest, "...") || bytes_has_prefix(rest, "…") ||
           bytes_has_prefix(rest, "\"[truncated");
}

/* An error that quotes a long body stops anywhere, also in the middle of a value. */
static void mark_beginnings(Hiding *hiding, Bytes secret)
{
    const GString *reduced = hiding->secrets->reduced;
    for (size_t at = 0; secret.len > BEGINNING_BYTES_MIN && at < reduced->len;) {
        const char *found =
            memmem(reduced->str + at, reduced->len - at, secret.data, BEGINNING_BYTES_MIN);
        if (!found)
            return;
        size_t first = (size_t)(found - reduced->str);
        size_t last = 0;
        for (at = first + BEGINNING_BYTES_MIN - 1;
             at < MIN(reduced->len, first + secret.len) &&
             (uint8_t)reduced->str[at] == secret.data[at - first];
             at++)
            last = is_cut_after(hiding, at) ? at : last;
        if (last > 0)
            mark(hiding, first, last);
    }
}

Bytes secrets_hide(Secrets *secrets, Arena *arena, Bytes text)
{
    if (secrets->count == 0 || text.len == 0)
        return text;
    Hiding hiding = {secrets, text, false, NULL};
    /* Both ways, since "100%4111" has no escape. */
    for (int unescapes = 0; unescapes <= has_escapes(text); unescapes++) {
        hiding.unescapes = unescapes;
        reduce(secrets, text, unescapes);
        for (size_t i = 0; i < secrets->count; i++) {
            mark_repeats(&hiding, secrets->items[i]);
            mark_beginnings(&hiding, secrets->items[i]);
        }
    }
    g_autofree bool *is_hidden = hiding.is_hidden;
    if (!is_hidden)
        return text;
    g_autoptr(GString) hidden = g_string_new(NULL);
    for (size_t at = 0; at < text.len; at++) {
        if (!is_hidden[at])
            g_string_append_c(hidden, (char)text.data[at]);
        else if (at == 0 || !is_hidden[at - 1])
            g_string_append(hidden, MASKED);
    }
    return bytes_copy(arena, bytes_of(hidden->str, hidden->len));
}
