/* letter/cause/pattern.c: copies a text word by word, and puts a mark where a value stood. */
#include "letter/cause/pattern.h"

#include "letter/cause/dates.h"
#include "letter/cause/ids.h"
#include "letter/cause/quoted_data.h"
#include "letter/cause/scan.h"
#include "letter/cause/words.h"

enum {
    KEY_BYTES_MAX = 4096,
    TEXT_BYTES_MAX = 1000,
    EMAIL_PART_MAX = 64,
    BLOB_BYTES_MIN = 20,
    MASK_BYTES_MAX = 20,
};

/* Control characters, which the copy holds for no other reason. */
typedef enum {
    MARK_NUMBER = 1,
    MARK_ID,
    MARK_TIME,
    MARK_ADDRESS,
    MARK_EMAIL,
    MARK_VALUE,
    MARK_ZONE, /* The name that JavaScript puts after a time. It stands apart from that. */
} Mark;

typedef struct {
    Bytes text;
    size_t at;
    size_t no_blob_until; /* So that a long run is searched for a blob once. */
    size_t last_at_sign;  /* 0 if there is none. */
    size_t hidden_until;  /* The end of the last quotation that is not to be shown. */
    DataFinder finder;
    uint8_t *copy; /* Room for KEY_BYTES_MAX. */
    bool *hidden;  /* For each byte of the copy. */
    size_t size;
    bool full;
} Normaliser;

static void put(Normaliser *n, Bytes bytes)
{
    n->full |= bytes.len > KEY_BYTES_MAX - n->size;
    bytes = scan_until(bytes, KEY_BYTES_MAX - n->size);
    memcpy(n->copy + n->size, bytes.data, bytes.len);
    memset(n->hidden + n->size, n->at < n->hidden_until, bytes.len);
    n->size += bytes.len;
}

static void keep(Normaliser *n, size_t size)
{
    put(n, scan_until(scan_from(n->text, n->at), size));
    n->at += size;
}

static bool is_mark(uint8_t c)
{
    return c >= MARK_NUMBER && c <= MARK_VALUE;
}

/* The size of the copy up to its last mark, when only separators follow that; otherwise 0. */
static size_t open_value_end(const Normaliser *n)
{
    size_t end = n->size;
    while (end > 0 && n->size - end < 4 && scan_is_one_of((char)n->copy[end - 1], " ,.:/-+_*'\""))
        end--;
    return end > 0 && is_mark(n->copy[end - 1]) ? end : 0;
}

/* Neighbouring values are one: the parts of a time or a card number, or a list of any length. */
static void replace(Normaliser *n, size_t size, Mark mark)
{
    size_t end = open_value_end(n);
    if (end > 0)
        n->size = end;
    else
        put(n, (Bytes){1, &(uint8_t){(uint8_t)mark}});
    n->at += size;
}

static size_t email_size(Bytes rest)
{
    size_t local = scan_run_size(scan_until(rest, EMAIL_PART_MAX), "._%+-");
    if (scan_at(rest, local) != '@')
        return 0;
    Bytes domain = scan_until(scan_from(rest, local + 1), 4 * EMAIL_PART_MAX);
    domain.len = scan_run_size(domain, ".-");
    scan_drop(&domain, ".");
    bool has_name = g_ascii_isalpha(scan_at(scan_tail(domain, "."), 0));
    return has_name && scan_find(domain, ".") < domain.len ? local + 1 + domain.len : 0;
}

/* Padded base64, or a JSON Web Token. */
static size_t blob_size(Normaliser *n, Bytes rest)
{
    if (n->at < n->no_blob_until)
        return 0;
    if (scan_starts(rest, "eyJ"))
        return scan_run_size(rest, "._-+/=");
    size_t letters = scan_run_size(rest, "+/");
    size_t size = letters;
    while (scan_at(rest, size) == '=' && size < letters + 2)
        size++;
    n->no_blob_until = n->at + letters;
    bool is_padded = size > letters && size % 4 == 0 &&
                     (size == rest.len || scan_is_one_of(scan_at(rest, size), " ,.;)\r\n") ||
                      size == letters + 2);
    return is_padded && size >= BLOB_BYTES_MIN ? size : 0;
}

static Mark mark_of(const Word *word)
{
    Bytes text = word->text;
    size_t digits = scan_count_digits(text);
    if ((digits == 4 && scan_at(text, 4) == '-' && scan_at(text, 7) == '-') ||
        (digits == 2 && text.len == 2 && scan_at(word->after, 0) == ':' &&
         scan_at(word->after, 3) == ':'))
        return MARK_TIME;
    if (digits < text.len)
        return digits > 0 && scan_is_any(scan_from(text, digits), SCAN_LIST("ms", "s"))
                   ? MARK_NUMBER
                   : MARK_ID;
    Bytes rest = scan_until(word->after, 12);
    int groups = 1;
    for (; scan_take(&rest, ".") && scan_count_digits(rest) > 0; groups++)
        rest = scan_from(rest, scan_count_digits(rest));
    return groups == 4 ? MARK_ADDRESS : MARK_NUMBER;
}

/* "stock-service-7f9c" keeps its words, lest it be taken for "payment-service-2b1d". */
static void replace_parts(Normaliser *n, const Word *word)
{
    Mark mark = mark_of(word);
    for (Bytes rest = word->text; rest.len > 0;) {
        Bytes part = scan_until(rest, scan_run_size(rest, ""));
        part = word_part_stem(part);
        if (part.len == 0)
            keep(n, 1);
        else if (word_part_is_plain(part))
            keep(n, part.len);
        else
            replace(n, part.len, mark);
        rest = scan_from(rest, MAX(part.len, 1));
    }
}

static void read_word(Normaliser *n, Bytes rest)
{
    size_t size = scan_run_size(rest, "_-");
    while (!g_ascii_isalnum(rest.data[size - 1]))
        size--;
    Word word = {scan_until(n->text, n->at), scan_until(rest, size), scan_from(rest, size)};
    bool has_digit = false;
    bool has_capital = false;
    for (size_t i = 0; i < size; i++) {
        has_digit |= g_ascii_isdigit(rest.data[i]);
        has_capital |= g_ascii_isupper(rest.data[i]);
    }
    if (data_is_sql_constant(&n->finder, n->at, word.text)) {
        /* As the string that another row has there. */
        put(n, BYTES("'"));
        replace(n, size, MARK_VALUE);
        put(n, BYTES("'"));
    } else if (has_digit && word_is_significant(&word)) {
        keep(n, size);
    } else if (word_is_prefixed_id(&word) || word_is_generated_name(&word)) {
        replace(n, size, MARK_ID);
    } else if (!has_digit && !word_part_is_random(scan_tail(word.text, "_-"))) {
        bool is_assigned = n->at > 0 && scan_is_one_of(scan_at(n->text, n->at - 1), "=:") &&
                           !scan_is_any(word.text, SCAN_LIST("null", "None", "nil", "undefined"));
        if (word_is_variable(&word, open_value_end(n) > 0) ||
            (is_assigned && words_announce_data(word.before, false)))
            replace(n, size, MARK_VALUE);
        else
            keep(n, size);
    } else if (has_capital) {
        replace(n, size, mark_of(&word));
    } else {
        replace_parts(n, &word);
    }
}

static void read_token(Normaliser *n, Bytes rest)
{
    size_t size = 0;
    if (n->at < n->last_at_sign && (size = email_size(rest)) > 0)
        replace(n, size, MARK_EMAIL);
    else if ((size = blob_size(n, rest)) > 0)
        replace(n, size, MARK_VALUE);
    else
        read_word(n, rest);
}

/* A quotation is kept, as it mostly names a field, unless it is known for data. */
static void read_quotation(Normaliser *n)
{
    size_t size = 0;
    QuotationKind kind = data_find_in_quotation(&n->finder, n->at, &size);
    keep(n, 1);
    if (kind == QUOTATION_HIDDEN) {
        n->hidden_until = n->at + size;
    } else if (kind == QUOTATION_DATA) {
        replace(n, size, MARK_VALUE);
        keep(n, 1);
    }
}

/* Takes what follows a time and is part of it, though it is no single word. */
static bool read_end_of_time(Normaliser *n, Bytes rest)
{
    if (n->size == 0 || !is_mark(n->copy[n->size - 1]))
        return false;
    size_t size = date_half_day_size(rest);
    if (size == 0)
        size = date_zone_name_size(scan_until(n->text, n->at), rest);
    if (size > 0 && rest.data[1] == '(')
        put(n, (Bytes){1, &(uint8_t){MARK_ZONE}});
    n->at += size;
    return size > 0;
}

static void read_space(Normaliser *n)
{
    if (n->size > 0 && n->copy[n->size - 1] != ' ')
        put(n, BYTES(" "));
    n->at++;
}

/* A sign, a currency symbol or a card's mask belongs to the number after it. */
static size_t number_prefix_size(const Normaliser *n, Bytes rest)
{
    Bytes number = rest;
    if (n->at > 0 && g_ascii_isalnum(n->text.data[n->at - 1]) && rest.data[0] < 0x80)
        return 0;
    while (rest.len - number.len < MASK_BYTES_MAX && scan_take_any(&number, SCAN_LIST("* ", "*")))
        continue;
    scan_take_any(&number, SCAN_LIST("-", "+", "::"));
    scan_take_any(&number, SCAN_LIST("$", "€", "£", "¥", "￥", "₹", "₩"));
    return scan_starts_with_number(number) ? rest.len - number.len : 0;
}

/* Chinese and Japanese have no spaces: each character is a word, so values are found among them. */
static void read_character(Normaliser *n, Bytes rest)
{
    gunichar c = g_utf8_get_char_validated((const char *)rest.data, (gssize)MIN(rest.len, 4));
    size_t size = (size_t)g_utf8_skip[rest.data[0]];
    if (!g_unichar_validate(c) || c < ' ' || c == 0x7f)
        replace(n, 1, MARK_VALUE);
    else if (c >= 0x80 && g_unichar_isdigit(c))
        replace(n, size, MARK_NUMBER);
    else
        keep(n, size);
}

static void read_next(Normaliser *n)
{
    Bytes rest = scan_from(n->text, n->at);
    char first = (char)rest.data[0];
    size_t size = 0;
    QuotedData data;
    if ((first == ' ' || rest.data[0] >= 0x80) && read_end_of_time(n, rest))
        return;
    if (g_ascii_isspace(first)) {
        read_space(n);
    } else if (data_find(&n->finder, n->at, &data)) {
        keep(n, data.opening);
        replace(n, data.size, MARK_VALUE);
    } else if (g_ascii_isalnum(first)) {
        read_token(n, rest);
    } else if (first == '"' || first == '\'') {
        read_quotation(n);
    } else if ((size = number_prefix_size(n, rest)) > 0) {
        n->at += size;
    } else {
        read_character(n, rest);
    }
}

static char *show(Arena *arena, Bytes copy, const bool *hidden)
{
    static const char *const placeholders[] = {
        [MARK_NUMBER] = "<n>",        [MARK_ID] = "<id>",       [MARK_TIME] = "<time>",
        [MARK_ADDRESS] = "<address>", [MARK_EMAIL] = "<email>", [MARK_VALUE] = "<value>",
        [MARK_ZONE] = " (<zone>)"};
    char text[TEXT_BYTES_MAX + sizeof " (<zone>)…"];
    char *end = text;
    size_t i = 0;
    /* It stops between two characters. */
    for (; i < copy.len && (end < text + TEXT_BYTES_MAX || (copy.data[i] & 0xc0) == 0x80); i++) {
        if (hidden[i])
            end = g_stpcpy(end, i > 0 && hidden[i - 1] ? "" : "<hidden>");
        else if (is_mark(copy.data[i]) || copy.data[i] == MARK_ZONE)
            end = g_stpcpy(end, placeholders[copy.data[i]]);
        else
            *end++ = (char)copy.data[i];
    }
    if (i < copy.len)
        end = g_stpcpy(end, "…");
    return arena_copy(arena, text, (size_t)(end - text));
}

/* A zone's name counts as that of UTC, which stored causes have. */
static Bytes key_of(Arena *arena, Bytes copy)
{
    static const char zone[] = " (Coordinated Universal Time)";
    size_t zones = 0;
    for (size_t i = 0; i < copy.len; i++)
        zones += copy.data[i] == MARK_ZONE;
    uint8_t *start = arena_alloc(arena, copy.len + zones * sizeof zone + 1, 1);
    uint8_t *end = start;
    for (size_t i = 0; i < copy.len; i++) {
        if (copy.data[i] == MARK_ZONE)
            end = mempcpy(end, zone, strlen(zone));
        else
            *end++ = is_mark(copy.data[i]) ? MARK_VALUE : copy.data[i];
    }
    return bytes_of(start, (size_t)(end - start));
}

Pattern pattern_of(Arena *arena, Bytes text)
{
    if (text.len == 0)
        return (Pattern){BYTES(""), arena_strdup(arena, "")};
    uint8_t room[KEY_BYTES_MAX];
    bool hidden[KEY_BYTES_MAX];
    Normaliser n = {.copy = room, .hidden = hidden, .text = scan_trim(text)};
    const uint8_t *at_sign = n.text.data ? memrchr(n.text.data, '@', n.text.len) : NULL;
    n.last_at_sign = at_sign ? (size_t)(at_sign - n.text.data) : 0;
    n.finder.text = n.text;
    while (n.at < n.text.len && !n.full)
        read_next(&n);
    Bytes copy = bytes_of(n.copy, n.size);
    return (Pattern){key_of(arena, copy), show(arena, copy, hidden)};
}
