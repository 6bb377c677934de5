/* letter/identity/returns_test.c: a message that dlo put back on its queue, and drains again. */
#include "letter/identity/identity.h"

#include "letter/header.h"
#include "support/test.h"

static const ReplayMark sent = {.letter = {{1}}, .job = {{2}}, .count = 3};

static Letter *returned(Arena *arena, bool is_doubtful)
{
    Letter *letter = letter_new(arena);
    letter->source = PROTO_NEW(arena, source);
    letter->message = PROTO_NEW(arena, message);
    replay_mark_write(arena, letter->message, REPLAY_HEADER,
                      &(ReplayMark){.letter = {{9}}, .job = {{9}}});
    return_mark_write(arena, letter->message, RETURN_HEADER, (ReturnMark){sent, is_doubtful});
    return letter;
}

static void it_follows_the_returned_letter_and_is_no_second_death(void **state)
{
    const Letter *letter = returned(*state, false);
    Lineage lineage = lineage_of(letter);
    lineage_follow_header(&lineage, letter, &(LastSend){.letter = sent.letter});
    assert_true(lineage.is_return && lineage.link == LINK_CERTAIN && !lineage.is_doubtful);
    assert_true(id_equal(lineage.mark.letter, sent.letter));
    assert_int_equal(lineage.replay_count, 3);
    assert_true(lineage_of(returned(*state, true)).is_doubtful);
}

static void it_is_doubtful_once_anyone_else_has_dealt_with_the_letter(void **state)
{
    static const struct {
        State state;
        uint8_t job;
        bool takes_back;
        bool is_doubtful;
    } rows[] = {
        {STATE__STATE_RETURNED, 2, true, false},   {STATE__STATE_OPEN, 2, true, false},
        {STATE__STATE_REPLAYING, 2, false, false}, {STATE__STATE_REPLAYING, 7, false, true},
        {STATE__STATE_REPLAYED, 7, false, true},   {STATE__STATE_DIED_AGAIN, 7, false, true},
        {STATE__STATE_DISCARDED, 2, false, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Lineage lineage = lineage_of(returned(*state, false));
        LetterStatus status = {.state = rows[i].state, .job = {{rows[i].job}}};
        assert_row(i, lineage_takes_back(&lineage, &status), rows[i].takes_back);
        assert_row(i, lineage.is_doubtful, rows[i].is_doubtful);
    }
}

static void copies_share_a_key_until_a_replay_takes_the_mark_off(void **state)
{
    Arrival first = {.letter = returned(*state, false)};
    Arrival second = {.letter = returned(*state, true)};
    Lineage lineage = lineage_of(first.letter);
    Id key = arrival_copy_key(&first, &lineage);
    lineage = lineage_of(second.letter);
    assert_true(id_is_set(key) && id_equal(key, arrival_copy_key(&second, &lineage)));

    replay_mark_write(*state, second.letter->message, REPLAY_HEADER, &sent);
    lineage = lineage_of(second.letter);
    assert_false(lineage.is_return || id_is_set(arrival_copy_key(&second, &lineage)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(it_follows_the_returned_letter_and_is_no_second_death),
        ARENA_TEST(it_is_doubtful_once_anyone_else_has_dealt_with_the_letter),
        ARENA_TEST(copies_share_a_key_until_a_replay_takes_the_mark_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
