/* letter/letter_test.c: a letter's way through protobuf, and its headers. */
#include "letter/header.h"
#include "letter/replay_mark.h"
#include "support/test.h"

static Letter *letter_with_header(Arena *arena, Bytes text)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    header_add(arena, letter->message, header_new_text(arena, BYTES("h"), text));
    return letter;
}

static void text_that_is_not_utf8_travels_beside_a_readable_copy(void **state)
{
    Letter *letter = letter_with_header(*state, BYTES("\xed\xa0\x80"));
    letter->failure->text = BYTES("boom\0tail");

    letter_make_presentable(*state, letter);
    assert_true(bytes_are_utf8(letter->message->headers[0]->text));
    assert_int_equal(letter->n_exact_texts, 1);
    assert_string_equal(letter->exact_texts[0]->path, "message.headers[0].text");

    letter = proto_copy(*state, letter);
    letter_restore_exact_texts(letter);
    assert_bytes(letter->message->headers[0]->text, BYTES("\xed\xa0\x80"));
    assert_bytes(letter->failure->text, BYTES("boom\0tail"));
}

static void a_name_with_a_nul_is_refused_and_not_cut(void **state)
{
    Letter *letter = NULL;
    Error err;
    assert_ok(
        proto_unpack(*state, &letter__descriptor, BYTES("\x2a\x07\x12\x05pay\0x"), &letter, &err));
    assert_false(proto_check(letter, &err));
    assert_string_equal(err.message, "origin.queue must be UTF-8 text without NUL");
}

static void a_flood_of_empty_messages_is_refused(void **state)
{
    Bytes wire = {4 << 20, arena_alloc(*state, 4 << 20, 1)};
    for (size_t i = 0; i < wire.len; i += 2)
        wire.data[i] = 0x42;
    Letter *letter = NULL;
    Error err;
    assert_false(proto_unpack(*state, &letter__descriptor, wire, &letter, &err));
    assert_int_equal(err.code, ERROR_TOO_LARGE);
}

static void a_header_is_removed_with_its_members(void **state)
{
    Message *message = letter_with_header(*state, BYTES("kept"))->message;
    Header *table = header_new(*state, BYTES("x-death"));
    Header *member = header_new_text(*state, BYTES("h"), BYTES("inner"));
    member->depth = 1;
    header_add(*state, message, table);
    header_add(*state, message, member);
    Error err;
    assert_false(headers_check(message, &err));
    table->value_case = HEADER__VALUE_CONTAINER;
    table->container = CONTAINER__CONTAINER_TABLE;
    assert_ok(headers_check(message, &err));
    assert_bytes(header_bytes(header_last(message, "h")), BYTES("kept"));

    header_remove(*state, message, (const char *[]){"x-*th"}, 1);
    assert_int_equal(message->n_headers, 1);
}

static void numbers_in_headers_read_as_they_were_written(void **state)
{
    Decimal cents = {.scale = 2, .digits = 5};
    Header decimal = {.value_case = HEADER__VALUE_DECIMAL, .decimal = &cents};
    Header single = {.value_case = HEADER__VALUE_FLOAT_BITS, .float_bits = 0x419f3333};
    Header small = {.value_case = HEADER__VALUE_INT8, .int8 = -3};
    assert_bytes(header_to_text(*state, &decimal), BYTES("0.05"));
    assert_bytes(header_to_text(*state, &single), BYTES("19.9"));
    assert_bytes(header_to_text(*state, &small), BYTES("-3"));
}

static void a_new_mark_replaces_the_old(void **state)
{
    Message *message = letter_with_header(*state, BYTES(""))->message;
    ReplayMark mark = {id_new(1000), id_new(2000), 1};
    ReplayMark read = {0};
    assert_false(replay_mark_read(message, &read));
    replay_mark_write(*state, message, REPLAY_HEADER, &mark);
    mark.count = 2;
    replay_mark_write(*state, message, REPLAY_HEADER_JMS, &mark);

    assert_int_equal(message->n_headers, 2);
    assert_true(replay_mark_read(message, &read));
    assert_memory_equal(&read, &mark, sizeof mark);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(text_that_is_not_utf8_travels_beside_a_readable_copy),
        ARENA_TEST(a_name_with_a_nul_is_refused_and_not_cut),
        ARENA_TEST(a_flood_of_empty_messages_is_refused),
        ARENA_TEST(a_header_is_removed_with_its_members),
        ARENA_TEST(numbers_in_headers_read_as_they_were_written),
        ARENA_TEST(a_new_mark_replaces_the_old),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
