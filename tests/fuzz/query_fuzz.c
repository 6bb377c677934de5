/* fuzz/query_fuzz.c: a query on the first line, then a letter for it to match. The first line is
 * also read as a time, a duration, an id, a number and a value to quote. */
#include "archive/format/filter.h"
#include "base/clock.h"
#include "cli/terminal/text.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "store/letters/narrowing.h"
#include "support/quoting.h"
#include "json/encode.h"

#include <string.h>

#define NOW_US (month_start_us(12 * 2026 + 10))

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static BusinessKeys *make_keys(Arena *arena)
{
    BusinessKey *items = ARENA_NEW(arena, BusinessKey, 2);
    Error err;
    items[0].name = "order";
    items[1].name = "tenant";
    CHECK_OK(field_parse_definition(arena, "body./order", NULL, &items[0].field, &err) &&
             field_parse_definition(arena, "header.tenant", NULL, &items[1].field, &err));
    return arena_copy(arena, &(BusinessKeys){items, 2, NULL}, sizeof(BusinessKeys));
}

static Truth decide(const Query *query, const Letter *letter)
{
    g_auto(BodyView) view = query_view(query, letter);
    return query_decide(query, &view);
}

static Truth decide_text(Arena *arena, const char *text, const BusinessKeys *keys,
                         const Letter *letter)
{
    Query *query = NULL;
    Error err;
    CHECK_OK(query_parse(arena, text, keys, NOW_US, &query, &err));
    return decide(query, letter);
}

static bool matches(Arena *arena, const char *text, const BusinessKeys *keys, const Letter *letter)
{
    return decide_text(arena, text, keys, letter) == TRUTH_YES;
}

/* A query is its terms, each of which means the same alone, and the opposite with a minus. Only a
 * term about an undecoded body is unknown. */
static void check_terms(Arena *arena, const Query *query, const Letter *letter)
{
    g_auto(BodyView) view = query_view(query, letter);
    Truth all = TRUTH_YES;
    for (size_t i = 0; i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        Truth truth = term_decide(term, &view);
        const char *opposite =
            term->negated ? term->text + 1 : arena_printf(arena, "-%s", term->text);
        g_assert(truth != TRUTH_UNKNOWN || term_reads_body(term));
        g_assert(truth != TRUTH_UNKNOWN || body_view_decode(&view)->problem ||
                 letter->reported_message);
        g_assert(decide_text(arena, term->text, query->keys, letter) == truth);
        g_assert(strlen(opposite) > QUERY_BYTES_MAX ||
                 decide_text(arena, opposite, query->keys, letter) == truth_not(truth));
        all = truth_and(all, truth);
    }
    g_assert(decide(query, letter) == all);
}

/* The archive would not pass over a file that holds just this letter. */
static void check_archive_finds(Arena *arena, const Query *query, Letter *letter)
{
    const char *key_name = filter_key_name(arena, query->keys->items);
    ArchiveFile file = ARCHIVE_FILE__INIT;
    file.first_id = file.last_id = letter->id;
    file.first_receive_time = file.last_receive_time = letter->receive_time;
    file.first_failure_time = file.last_failure_time =
        timestamp_new(arena, letter_failed_at_us(letter));
    file.origins = &letter->origin;
    file.keys = &key_name;
    file.decoders = FILTER_ANY_DECODERS;
    file.n_origins = file.n_keys = 1;
    g_autoptr(GArray) hashes = g_array_new(false, false, sizeof(int64_t));
    filter_add_letter(hashes, letter, query->keys);
    g_assert(file_may_match(&file, query));
    g_assert(filter_may_match(filter_build(arena, hashes), &file, query));
}

static void check_store_finds(const Query *query, Id id)
{
    Id low;
    Id high;
    narrowing_range(query, &low, &high);
    g_assert(id_compare(low, id) < 0 && id_compare(id, high) < 0);
}

static void check_query(Arena *arena, const char *text, Letter *letter)
{
    Query *query = NULL;
    Error err;
    if (!query_parse(arena, text, make_keys(arena), NOW_US, &query, &err)) {
        check_error(&err);
        return;
    }
    Id id = id_floor(NOW_US - HOUR_US);
    id.bytes[15] = 1;
    letter->id = id_format(arena, id);
    letter->cause_id = "00000000000000ab";
    letter->receive_time = timestamp_new(arena, id_time_us(id));
    check_terms(arena, query, letter);
    if (query_matches(query, letter)) {
        check_archive_finds(arena, query, letter);
        check_store_finds(query, id);
    }
}

static void check_quoting(Arena *arena, Bytes value)
{
    const char *text = arena_printf(arena, "header.a:%s", query_quote(arena, value));
    Query *query = NULL;
    Error err;
    if (strlen(text) > QUERY_BYTES_MAX)
        return;
    CHECK_OK(query_parse(arena, text, NULL, NOW_US, &query, &err));
    g_assert(query->term_count == 1 && query->terms->value_count == 1 &&
             term_is_plain(query->terms));
    g_assert(bytes_equal(query->terms->values->text, value));
}

/* A number has one spelling, and compares as the nearest doubles do wherever those differ. */
static void check_number(Arena *arena, const char *text)
{
    ExactNumber number;
    ExactNumber other;
    JsonValue json;
    if (!number_parse(bytes_of_string(text), &number))
        return;
    g_assert(number_parse(BYTES("19.9"), &other));
    double nearest = g_ascii_strtod(text, NULL);
    int order = number_compare(&number, &other);
    g_assert((nearest <= 19.9 || order > 0) && (nearest >= 19.9 || order < 0));
    if (number.extreme)
        return;
    Bytes spelling = bytes_of_string(number_format(arena, &number));
    g_assert(json_scan(spelling, &json) && number_parse(spelling, &other));
    g_assert(other.extreme || number_compare(&number, &other) == 0);
}

/* A letter mentions any text that its body holds as a JSON string. */
static void check_mentions(Arena *arena, Bytes value)
{
    const char *text = arena_printf(arena, "mentions:%s", query_quote(arena, value));
    if (value.len == 0 || !bytes_are_utf8(value) || strlen(text) > QUERY_BYTES_MAX)
        return;
    g_autoptr(GString) body = g_string_new("");
    json_append_string(body, value);
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, bytes_of(body->str, body->len));
    g_assert(matches(arena, text, NULL, letter));
}

static void check_terminal_text(Arena *arena, Bytes value)
{
    const char *line = text_line(arena, value);
    check_text(line);
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
    g_assert(text_width(text_fit(arena, line, 20)) <= 20);
}

/* What is read is written in a form that reads the same, but for the rounding. */
static void check_scalars(Arena *arena, const char *text)
{
    int64_t first_us = 0;
    int64_t again_us = 0;
    Id id;
    Error err;
    if (time_parse(text, &first_us, &err) && timestamp_new(arena, first_us)) {
        CHECK_OK(time_parse(time_format(arena, first_us), &again_us, &err));
        g_assert(again_us <= first_us && first_us - again_us < SECOND_US);
    }
    if (duration_parse(text, &first_us, &err)) {
        CHECK_OK(duration_parse(duration_format(arena, first_us), &again_us, &err));
        g_assert(again_us <= first_us && first_us - again_us < MAX(again_us, MILLISECOND_US));
    }
    if (id_parse(text, &id, &err) && id_is_set(id))
        g_assert(g_ascii_strcasecmp(id_format(arena, id), text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Bytes line = input_take_line(&rest);
    const char *text = arena_copy(arena, line.data, line.len);
    Letter *letter = input_letter(arena, rest);
    check_query(arena, text, letter ? letter : letter_new(arena));
    check_quoting(arena, line);
    check_number(arena, text);
    check_mentions(arena, line);
    check_terminal_text(arena, line);
    check_scalars(arena, text);
    return 0;
}

/* Every other change is to the query alone. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Bytes rest = bytes_of(data, size);
    size_t line = input_take_line(&rest).len;
    size_t tail = size - line;
    if (seed % 2 || tail >= room)
        return input_mutate(&letter__descriptor, false, bytes_of(data, size), room, seed);
    memmove(data + room - tail, data + line, tail);
    line = LLVMFuzzerMutate(data, MIN(line, room - tail), room - tail);
    memmove(data + line, data + room - tail, tail);
    return line + tail;
}
