/* triage/retention_due_test.c: which letters retention deletes, as a table. */
#include "base/clock.h"
#include "support/test.h"
#include "triage/retention_due.h"

#define NOW_US (20000 * DAY_US)
#define S(name) STATE__STATE_##name

static Config *config_of(Arena *arena, const char *first, const char *second)
{
    Config *config = ARENA_NEW(arena, Config, 1);
    config->keys.decoders = &config->decoders;
    const char *matches[] = {first, second};
    for (size_t i = 0; i < G_N_ELEMENTS(matches); i++) {
        Query *query = NULL;
        Error err;
        assert_ok(query_parse(arena, matches[i], &config->keys, NOW_US, &query, &err));
        RetentionConfig entry = {matches[i], DAY_US, query};
        ARENA_APPEND(arena, config->retention.items, config->retention.count, entry);
    }
    return config;
}

static Letter *letter_changed(Arena *arena, State state, int64_t ago_us, const char *body)
{
    Letter *letter = letter_new(arena);
    letter->state = state;
    letter->origin->queue = "noise";
    letter->receive_time = timestamp_new(arena, NOW_US - 100 * DAY_US);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, bytes_of_string(body));
    TimelineEntry *entry = PROTO_NEW(arena, timeline_entry);
    entry->time = timestamp_new(arena, NOW_US - ago_us);
    ARENA_APPEND(arena, letter->timeline, letter->n_timeline, entry);
    return letter;
}

static void only_a_handled_letter_that_is_surely_the_entrys_is_due(void **state)
{
    static const struct {
        int64_t ago_us;
        const char *body;
        State state;
        bool is_due;
    } cases[] = {
        {DAY_US, "{}", S(REPLAYED), true},
        {DAY_US, "{}", S(DISCARDED), true},
        {DAY_US, "{}", S(DIED_AGAIN), true},
        {DAY_US, "{}", S(RETURNED), true},
        {DAY_US, "{}", S(OPEN), false},
        {DAY_US, "{}", S(REPLAYING), false},
        {DAY_US - 1, "{}", S(REPLAYED), false},
        {-DAY_US, "{}", S(REPLAYED), false},
        {DAY_US, "{\"keep\": true}", S(REPLAYED), false},
        {DAY_US, "\x1f\x8b\x08 cut short", S(REPLAYED), false},
    };
    const Config *config = config_of(*state, "body./keep:true", "queue:noise");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Letter *letter = letter_changed(*state, cases[i].state, cases[i].ago_us, cases[i].body);
        if (retention_is_due(config, 1, letter, NOW_US) != cases[i].is_due)
            fail_msg("case %zu", i);
    }
}

static void a_doubtful_or_damaged_letter_is_never_due(void **state)
{
    const Config *config = config_of(*state, "queue:noise", "queue:other");
    Letter *letter = letter_changed(*state, S(DISCARDED), 9 * DAY_US, "{}");
    letter->doubt = DOUBT__DOUBT_UNCONFIRMED_PUBLISH;
    assert_false(retention_is_due(config, 0, letter, NOW_US));

    letter->doubt = DOUBT__DOUBT_UNSPECIFIED;
    assert_true(retention_is_due(config, 0, letter, NOW_US));
    letter->source = PROTO_NEW(*state, source);
    letter->source->defect = LETTER_DAMAGED "its checksum is wrong";
    assert_false(retention_is_due(config, 0, letter, NOW_US));
}

static void a_slow_look_is_repeated_less_often(G_GNUC_UNUSED void **state)
{
    assert_int_equal(retention_rest_us(&(RetentionConfig){.after_us = 0}, 0), SECOND_US);
    assert_int_equal(retention_rest_us(&(RetentionConfig){.after_us = DAY_US}, 0), MINUTE_US);
    assert_int_equal(retention_rest_us(&(RetentionConfig){.after_us = 0}, HOUR_US), 5 * HOUR_US);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_a_handled_letter_that_is_surely_the_entrys_is_due),
        ARENA_TEST(a_doubtful_or_damaged_letter_is_never_due),
        ARENA_TEST(a_slow_look_is_repeated_less_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
