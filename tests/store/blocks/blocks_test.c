/* store/blocks/blocks_test.c: letters that share a block, in a real store. */
#include "store/blocks/blocks.h"
#include "store/letters/change.h"
#include "store/letters/letters.h"
#include "support/store_fixture.h"

#include <string.h>

static Bytes trace_of(StoreFixture *f, size_t number)
{
    const char *trace =
        arena_printf(f->arena, "java.lang.IllegalStateException: trace-%zu.\n", number);
    for (int i = 0; i < 20; i++)
        trace =
            arena_printf(f->arena, "%s\tat com.shop.Pay.step%d(Pay.java:%d)\n", trace, i, i + 1);
    return bytes_of_string(trace);
}

static const char *body_of(StoreFixture *f, size_t number)
{
    return arena_printf(f->arena, "{\"n\":%zu,\"tag\":\"body-%zu.\",\"pad\":\"%0400d\"}", number,
                        number, 0);
}

/* In one batch. Every third shares one correlation id. */
static Receipt *store_numbered(StoreFixture *f, size_t first, size_t count)
{
    Arrival **arrivals = ARENA_NEW(f->arena, Arrival *, count);
    for (size_t i = 0; i < count; i++) {
        size_t number = first + i;
        arrivals[i] = fixture_report(f, "pay", "", body_of(f, number));
        Letter *letter = arrivals[i]->letter;
        letter->message->id = bytes_of_string(arena_printf(f->arena, "id-%zu.", number));
        letter->message->correlation_id = number % 3 == 0 ? BYTES("third") : BYTES("");
        letter->failure->stack_trace = trace_of(f, number);
    }
    return fixture_store(f, arrivals, count);
}

static void assert_whole(StoreFixture *f, Id id, size_t number)
{
    const Letter *letter = fixture_get(f, id);
    assert_bytes(message_body(letter->message), bytes_of_string(body_of(f, number)));
    assert_bytes(letter->failure->stack_trace, trace_of(f, number));
    const char *query = arena_printf(f->arena, "message-id:id-%zu.", number);
    assert_int_equal(fixture_search(f, query, true, 10).count, 1);
}

static void delete_letters(StoreFixture *f, const Id *ids, size_t count)
{
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    uint64_t deleted = 0;
    Tally *tally = tally_new(f->arena);
    Error err;
    assert_ok(db_begin(f->db, &err) &&
              change_lock(f->db, ids, count, f->arena, &locked, &locked_count, &err) &&
              change_delete(f->db, ids, count, DELETED_FOR_GOOD, tally, &deleted, &err) &&
              tally_flush(f->db, tally, &err) && db_commit(f->db, &err));
    assert_int_equal(deleted, count);
}

static bool any_block_has(StoreFixture *f, const char *text)
{
    g_autoptr(Codec) codec = codec_new();
    g_autoptr(Rows) rows = NULL;
    Error err;
    assert_ok(db_query(f->db, "SELECT dictionaries, hashes, directory, content FROM block",
                       DB_NO_VALUES, &rows, &err));
    bool has = false;
    while (rows_next(rows)) {
        Directory directory;
        SplitPart parts[BLOCK_PARTS_MAX] = {0};
        directory_read(rows, f->arena, &directory);
        content_unpack(codec, rows_bytes(rows), 0, PIECES_ALL, parts, directory.count);
        for (size_t i = 0; i < directory.count; i++)
            for (Piece piece = 0; piece < PIECE_COUNT; piece++)
                has |= bytes_contain(parts[i].pieces[piece], bytes_of_string(text));
    }
    return has;
}

static void run(StoreFixture *f, const char *sql)
{
    Error err;
    assert_ok(db_script(f->db, sql, &err));
}

static void a_batch_fills_blocks_up_to_their_limits(void **state)
{
    StoreFixture *f = *state;
    const Receipt *stored = store_numbered(f, 0, 2 * BLOCK_PARTS_MAX + 1);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM block"), 3);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM dictionary"), 1);
    assert_false(any_block_has(f, "trace-1.\n\tat"));
    for (size_t i = 0; i <= 2 * (size_t)BLOCK_PARTS_MAX; i++)
        assert_whole(f, stored[i].id, i);

    const char *large = arena_printf(f->arena, "%0*d", BLOCK_BYTES_MAX, 0);
    stored = STORE(f, fixture_report(f, "pay", "", "1"), fixture_report(f, "pay", "", large),
                   fixture_report(f, "pay", "", "2"));
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM block"), 6);
    assert_bytes(fixture_get(f, stored[1].id)->message->body, bytes_of_string(large));
}

static void a_trace_in_a_header_is_cut_too(void **state)
{
    StoreFixture *f = *state;
    Arrival *arrivals[3];
    for (size_t i = 0; i < G_N_ELEMENTS(arrivals); i++) {
        arrivals[i] = fixture_drained(f, "pay", body_of(f, i));
        Letter *letter = arrivals[i]->letter;
        Header *header = PROTO_NEW(f->arena, header);
        header->name = BYTES("trace");
        header->value_case = HEADER__VALUE_TEXT;
        header->text = letter->failure->stack_trace = trace_of(f, i);
        ARENA_APPEND(f->arena, letter->message->headers, letter->message->n_headers, header);
    }
    const Receipt *stored = fixture_store(f, arrivals, G_N_ELEMENTS(arrivals));

    delete_letters(f, &stored[0].id, 1);

    assert_false(any_block_has(f, "step7"));
    assert_bytes(fixture_get(f, stored[2].id)->message->headers[0]->text, trace_of(f, 2));
    assert_int_equal(fixture_search(f, "header.trace:~*step7*", true, 10).count, 2);
}

static void deleting_a_letter_leaves_nothing_of_it_and_its_neighbours_whole(void **state)
{
    StoreFixture *f = *state;
    const Receipt *stored = store_numbered(f, 0, BLOCK_PARTS_MAX);
    const char *hashes = "SELECT cardinality(hashes) FROM block";
    int64_t hashes_before = fixture_number(f, hashes);
    assert_true(any_block_has(f, "body-6.") && any_block_has(f, "id-6.") &&
                any_block_has(f, "trace-6."));

    delete_letters(f, &stored[6].id, 1);

    assert_false(any_block_has(f, "body-6.") || any_block_has(f, "id-6.") ||
                 any_block_has(f, "trace-6."));
    assert_int_equal(fixture_number(f, hashes), hashes_before - 2);
    for (size_t i = 0; i < BLOCK_PARTS_MAX; i++)
        if (i != 6)
            assert_whole(f, stored[i].id, i);
    for (size_t i = 0; i < BLOCK_PARTS_MAX; i++)
        if (i != 6)
            delete_letters(f, &stored[i].id, 1);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM block"), 0);
    fixture_check_counters(f);
}

static void both_parts_of_a_letter_leave_their_blocks(void **state)
{
    StoreFixture *f = *state;
    const Receipt *first =
        STORE(f, fixture_report(f, "pay", "", "one"), fixture_drained(f, "pay", "one"),
              fixture_drained(f, "pay", "two"));
    STORE(f, fixture_report(f, "pay", "", "two"), fixture_report(f, "pay", "", "three"));

    delete_letters(f, (Id[]){first[0].id, first[2].id}, 2);

    assert_false(any_block_has(f, "one") || any_block_has(f, "two"));
    assert_true(any_block_has(f, "three"));
}

static void a_damaged_block_names_its_letters_and_fails_no_other(void **state)
{
    static const char *const damages[] = {
        "UPDATE block SET content = set_byte(content, 20, ~get_byte(content, 20)) WHERE id = ",
        "UPDATE block SET content = '' WHERE id = ",
        "UPDATE block SET directory = substr(directory, 2) WHERE id = ",
        "DELETE FROM block WHERE id = ",
    };
    StoreFixture *f = *state;
    store_numbered(f, 0, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        store_numbered(f, 3 * (i + 1), 3);
        run(f, arena_printf(f->arena, "%s(SELECT id FROM block ORDER BY id DESC LIMIT 1)",
                            damages[i]));
    }

    Found found = fixture_search(f, "", true, 4);

    assert_int_equal(found.count, 15);
    for (size_t i = 0; i < found.count; i++) {
        assert_row(i, letter_is_damaged(found.letters[i]), i >= 3);
        assert_row(i, found.letters[i]->message == NULL, i >= 3);
    }
    assert_non_null(strstr(found.letters[3]->source->defect, "in block "));
    assert_int_equal(fixture_search(f, "body./n:0..100", true, 4).count, 3);
}

static void a_damaged_dictionary_is_not_taken_for_a_trace(void **state)
{
    StoreFixture *f = *state;
    const Receipt *stored = store_numbered(f, 0, 2);
    run(f, "UPDATE dictionary SET content = set_byte(content, 9, 0)");
    assert_whole(f, stored[0].id, 0); /* Frames become a dictionary the second time. */
    assert_true(letter_is_damaged(fixture_get(f, stored[1].id)));
}

static void deleting_from_a_damaged_block_keeps_what_can_still_be_read(void **state)
{
    StoreFixture *f = *state;
    const Receipt *stored = store_numbered(f, 0, BLOCK_PARTS_MAX);
    run(f, "UPDATE block SET content = set_byte(content, 20, ~get_byte(content, 20))");

    delete_letters(f, &stored[0].id, 1);

    assert_false(any_block_has(f, "body-0."));
    assert_true(any_block_has(f, "body-1."));
    assert_true(letter_is_damaged(fixture_get(f, stored[1].id)));
}

static void assert_finds_every_third(StoreFixture *f, size_t letters, size_t step)
{
    for (int oldest_first = 0; oldest_first < 2; oldest_first++) {
        Found found = fixture_search(f, "correlation-id:third", oldest_first, step);
        assert_int_equal(found.count, letters / 3);
        for (size_t i = 0; i < found.count; i++)
            assert_bytes(found.letters[oldest_first ? i : found.count - 1 - i]->message->body,
                         bytes_of_string(body_of(f, 3 * i)));
    }
}

static void a_look_up_pages_through_many_blocks_in_order(void **state)
{
    StoreFixture *f = *state;
    size_t letters = 0;
    for (size_t count = 1; count <= 59; letters += count++)
        store_numbered(f, letters, count);
    assert_finds_every_third(f, letters, 7);
    assert_finds_every_third(f, letters, 1000);
}

static void a_value_that_most_blocks_have_is_scanned_for(void **state)
{
    StoreFixture *f = *state;
    store_numbered(f, 0, 150);
    run(f, "INSERT INTO block SELECT (left(b.id::text, 24) || lpad(to_hex(n), 12, '0'))::uuid,"
           " last_at, NULL, hashes, '', '' FROM (SELECT * FROM block ORDER BY id LIMIT 1) b,"
           " generate_series(1, 9000) AS n");
    assert_finds_every_third(f, 150, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_batch_fills_blocks_up_to_their_limits),
        STORE_TEST(a_trace_in_a_header_is_cut_too),
        STORE_TEST(deleting_a_letter_leaves_nothing_of_it_and_its_neighbours_whole),
        STORE_TEST(both_parts_of_a_letter_leave_their_blocks),
        STORE_TEST(a_damaged_block_names_its_letters_and_fails_no_other),
        STORE_TEST(a_damaged_dictionary_is_not_taken_for_a_trace),
        STORE_TEST(deleting_from_a_damaged_block_keeps_what_can_still_be_read),
        STORE_TEST(a_look_up_pages_through_many_blocks_in_order),
        STORE_TEST(a_value_that_most_blocks_have_is_scanned_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
