/* letter/identity/identity_test.c: arrivals in a row, and the letters that they leave. */
#include "letter/identity/identity.h"

#include "support/memory_store.h"
#include "support/short_letter.h"
#include "support/test.h"

#include <string.h>

/* A step is "send", "repair" (send with the body 11) or "divert" (send to another queue), for the
 * latest letter; "wait", for an hour; or "KEY:WORDS", an arrival. For a drained copy, KEY is
 * "first", "again" or "certain". Step N happens N seconds after the epoch, and a job half a second
 * before its step. */
typedef struct {
    const char *steps[7];
    /* Each letter: open, ? doubtful, Replayed or X died again; + with both parts; then ^N when it
     * follows the Nth. */
    const char *letters;
} Story;

static void send_latest(MemoryStore *store, const char *step)
{
    StoredLetter *latest = store->letters[store->count - 1];
    Message sent = *latest->letter->message;
    if (g_str_equal(step, "repair"))
        message_set_body(&sent, BYTES("11"));
    stored_claim(store, latest, id_floor(store->now_us - SECOND_US / 2),
                 g_str_equal(step, "divert") ? "other" : "pay", &sent);
    stored_apply(latest, LETTER_PUBLISHED);
}

static void arrive(MemoryStore *store, const char *step)
{
    char *words = arena_strdup(store->arena, step);
    const char *key = strsep(&words, ":");
    Arrival arrival = {.letter = short_letter(store->arena, words), .may_be_drained = true};
    ReplayMark mark;
    if (replay_mark_read(arrival.letter->message, &mark)) {
        mark.letter = store->letters[(id_time_us(mark.letter) - SHORT_LETTER_EPOCH_US) / SECOND_US]
                          ->status.id;
        mark.job = memory_store_find(store, mark.letter)->status.job;
        replay_mark_write(store->arena, arrival.letter->message, REPLAY_HEADER, &mark);
    }
    report_identify(&arrival, bytes_of_string(arrival.letter->source ? words : key));
    if (arrival.letter->source)
        arrival.identity = g_str_equal(key, "first")     ? IDENTITY_FIRST
                           : g_str_equal(key, "again")   ? IDENTITY_POSSIBLE
                           : g_str_equal(key, "certain") ? IDENTITY_CERTAIN
                                                         : IDENTITY_NONE;
    memory_store_add(store, &arrival);
}

static const char *describe(const MemoryStore *store)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < store->count; i++) {
        const Letter *letter = store->letters[i]->letter;
        g_string_append_printf(text, "%s%c%s", i > 0 ? " " : "",
                               letter->doubt ? '?' : " oHRXD"[letter->state],
                               letter -> reported_message ? "+" : "");
        for (size_t j = 0; j < i; j++)
            if (g_str_equal(letter->previous_id, store->letters[j]->letter->id))
                g_string_append_printf(text, "^%zu", j);
    }
    return arena_strdup(store->arena, text->str);
}

static void check(Arena *arena, const Story *stories, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        MemoryStore store = {arena, SHORT_LETTER_EPOCH_US, .pairing_window_us = MINUTE_US};
        for (const char *const *step = stories[i].steps; *step; step++, store.now_us += SECOND_US) {
            if (strchr(*step, ':'))
                arrive(&store, *step);
            else if (g_str_equal(*step, "wait"))
                store.now_us += HOUR_US;
            else
                send_latest(&store, *step);
        }
        assert_string_equal(arena_printf(arena, "%zu: %s", i, describe(&store)),
                            arena_printf(arena, "%zu: %s", i, stories[i].letters));
    }
}

static void a_duplicate_needs_the_same_identity_and_the_same_message(void **state)
{
    static const Story stories[] = {
        {{"k:", "k:error=reworded at=5"}, "o"},
        {{"k:body=1", "k:body=2", "k:body=2", "k:body=1"}, "o o"},
        {{"k:id=a", "k:id=b", "k:correlation=c", "k:key=d", "k:offset=1", "k:offset=2"},
         "o o o o o o"},
        {{"k:", "l:"}, "o o"},
        {{"k:h.a=1 h.b=2", "k:h.b=2 h.a=1 n.x-delivery-count=3"}, "o"},
        {{"k:h.account=a", "k:h.account=b", "k:h.account=b"}, "o ?"},
        {{":", ":"}, "o o"},
        {{":at=0", ":at=0"}, "o o"},
        {{":at=5", ":at=5", ":at=6"}, "o ? o"},
        {{"certain:from=dead", "certain:from=dead"}, "o"},
        {{"first:from=dead", "first:from=dead"}, "o o"},
        {{"first:from=dead id=m", "first:from=dead id=m"}, "o ?"},
        {{"first:from=dead", "again:from=dead"}, "o ?"},
        {{"again:from=dead", "first:from=dead"}, "o ?"},
        {{":from=dead offset=7", ":from=dead offset=7"}, "o ?"},
        {{":from=dead offset=7 consumer=a", ":from=dead offset=7 consumer=b"}, "o o"},
        {{":from=dead offset=7", ":from=other offset=7"}, "o o"},
        {{":from=dead id=m", ":from=parked id=m h.x-exception-message=boom"}, "o ?"},
        {{":from=dead id=m correlation=a", ":from=dead id=m correlation=b"}, "o o"},
        {{":id=m", ":from=dead id=m", ":from=parked id=m"}, "o+ ?"},
        {{":id=m at=5", ":id=m at=900", ":from=dead id=m"}, "o+ ?"},
        {{":from=dead id=m", "send", ":from=dead id=m at=1500"}, "R o"},
        {{"a:", "b:", ":from=dead offset=0", ":from=dead offset=0", ":from=dead offset=1"},
         "o+ o+ ?"},
    };
    check(*state, stories, G_N_ELEMENTS(stories));
}

static void a_known_key_after_a_replay_is_a_retry_only_if_its_time_says_so(void **state)
{
    static const Story stories[] = {
        {{"k:error=a", "send", "k:error=b", "k:error=b"}, "X o^0"},
        {{"k:", "send", "k:", "k:"}, "R ?^0"},
        {{"k:id=m", "send", "k:id=m"}, "X ?^0"},
        {{"k:at=-5", "send", "k:at=-5"}, "R"},
        {{"k:", "send", "k:at=-5"}, "R"},
        {{"k:at=-5", "send", "k:at=1500", "k:at=1500", "k:at=-5"}, "X o^0"},
        {{"k:at=-5", "send", "k:at=5"}, "R ?"},
        {{"k:at=1000", "send", "k:at=1000"}, "R ?^0"},
        {{"k:error=a", "send", "k:error=b", "send", "k:error=c"}, "X X^0 o^1"},
        {{"k:error=a", "send", "k:error=b", "send", "k:error=a"}, "X R^0 ?^1"},
        {{"k:error=a", "repair", "k:error=b"}, "R ?"},
        {{"k:error=a", "divert", "k:error=b"}, "R ?"},
        {{"k:", "send", "k:replay=0", "send", "k:replay=0"}, "X R^0"},
    };
    check(*state, stories, G_N_ELEMENTS(stories));
}

static void a_second_death_needs_the_header_or_an_id_and_the_bytes_that_were_sent(void **state)
{
    static const Story stories[] = {
        {{":", "send", ":replay=0 body=changed"}, "X o^0"},
        {{":", "divert", ":replay=0 queue=other"}, "X o^0"},
        {{":", "send", ":replay=0 from=dead queue="}, "X o^0"},
        {{":", "send", ":replay=0 queue=downstream"}, "R o"},
        {{":", "send", ":replay=0", ":replay=0"}, "X o^0 ?^0"},
        {{":", "send", ":replay=0 from=dead reason=3 at=1000"}, "X o^0"},
        {{":", "send", ":replay=0 from=dead reason=3 at=0"}, "R ?^0"},
        {{":id=1", "send", ":id=1"}, "X o^0"},
        {{":id=1", "send", ":id=1 at=1000"}, "X o^0"},
        {{":id=1", "repair", ":id=1 body=11"}, "X o^0"},
        {{":id=1", "repair", ":id=1"}, "R o"},
        {{":id=1", "send", ":id=1 body=11"}, "R o"},
        {{":id=1 correlation=a", "send", ":id=1 correlation=b"}, "R o"},
        {{":id=1 key=a", "send", ":id=1 key=b"}, "R o"},
        {{":id=1", "send", ":id=1 at=700"}, "R ?"},
        {{":id=1", ":id=1"}, "o o"},
        {{":", "send", ":"}, "R o"},
    };
    check(*state, stories, G_N_ELEMENTS(stories));
}

static void halves_pair_one_to_one_and_a_near_miss_is_doubtful(void **state)
{
    static const Story stories[] = {
        {{":", ":from=dead"}, "o+"},
        {{":from=dead queue=", ":"}, "o ?"},
        {{":id=m from=dead queue=", ":id=m"}, "o+"},
        {{":", ":", ":from=dead", ":from=dead", ":from=dead"}, "o+ o+ o"},
        {{":correlation=a", ":from=dead correlation=b", ":from=dead correlation=a"}, "o+ o"},
        {{":correlation=a", ":from=dead correlation=b"}, "o o"},
        {{":id=1 correlation=a", ":from=dead id=1 correlation=b"}, "o o"},
        {{":", ":from=dead reason=2"}, "o o"},
        {{":", ":from=dead id=m", ":from=dead id=n", ":from=dead"}, "o+ ? o"},
        {{":", "wait", ":from=dead"}, "o ?"},
        {{":offset=7", ":from=dead offset=7 body=10.0"}, "o ?"},
        {{":offset=7", ":from=dead offset=7", ":from=dead offset=7"}, "o+ ?"},
        {{":offset=7", ":offset=7"}, "o o"},
        {{":from=dead id=m", "send", ":id=m at=5"}, "R+"},
        {{":from=dead id=m", "send", ":id=m"}, "R ?^0"},
        {{":from=dead id=m", "send", ":id=m at=1500"}, "X o^0"},
        {{":from=dead", "send", ":"}, "R ?"},
        {{":", "send", ":from=dead at=1000"}, "R+"},
        {{":", "send", ":from=dead at=1500"}, "R ?"},
        {{":", "send", ":from=dead replay=0"}, "X o^0"},
        {{":", ":from=dead", "send", ":replay=0", ":from=dead replay=0"}, "X+ o+^0"},
        {{":id=m", ":from=dead id=m", "send", ":from=dead id=m replay=0", ":id=m"}, "X+ o+^0"},
        {{":", ":from=dead", "send", ":", ":from=dead replay=0"}, "X+ o ?^0"},
        {{":", ":from=dead", "send", ":replay=0", ":from=dead"}, "X+ o^0 ?"},
        {{":", "send", ":", ":from=dead", ":from=dead replay=0"}, "X o ? ?^0"},
    };
    check(*state, stories, G_N_ELEMENTS(stories));
}

static void reports_without_a_message_differ_by_their_failures(void **state)
{
    Arrival first = {.letter = short_letter(*state, "error=a")};
    Arrival second = {.letter = short_letter(*state, "error=b")};
    first.letter->message = second.letter->message = NULL;
    report_identify(&first, BYTES("k"));
    report_identify(&second, BYTES("k"));
    KeyHolder holder = {.fingerprint = first.fingerprint};
    Lineage lineage = {0};

    assert_int_equal(identity_judge(&first, &holder, &first.key, &lineage), KEY_DUPLICATE);
    assert_int_equal(identity_judge(&second, &holder, &second.key, &lineage), KEY_TRY_NEXT);
}

static void a_part_whose_half_may_not_have_been_seen_is_doubtful(void **state)
{
    Part part = part_of_arrival(short_letter_id(0), short_letter(*state, ""), (Lineage){0});
    part.has_unseen_partners = true;
    parts_pair(&part, 1, MINUTE_US);
    assert_true(part.lineage.is_doubtful);
}

static void a_second_copy_in_a_stream_is_doubtful_and_may_be_a_repeat(void **state G_GNUC_UNUSED)
{
    Lineage lineage = {0};
    lineage_note_copy(&lineage);
    assert_true(lineage.is_doubtful && lineage.may_be_repeat);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_duplicate_needs_the_same_identity_and_the_same_message),
        ARENA_TEST(a_known_key_after_a_replay_is_a_retry_only_if_its_time_says_so),
        ARENA_TEST(a_second_death_needs_the_header_or_an_id_and_the_bytes_that_were_sent),
        ARENA_TEST(halves_pair_one_to_one_and_a_near_miss_is_doubtful),
        ARENA_TEST(reports_without_a_message_differ_by_their_failures),
        ARENA_TEST(a_part_whose_half_may_not_have_been_seen_is_doubtful),
        ARENA_TEST(a_second_copy_in_a_stream_is_doubtful_and_may_be_a_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
