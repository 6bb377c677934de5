/* letter/identity/copies_test.c: when an arrival without a header is taken for a copy that died. */
#include "base/clock.h"
#include "letter/identity/identity.h"
#include "support/test.h"

#define SENT_US (20000 * DAY_US)

static void it_must_have_failed_where_the_copy_went_and_after_that(void **state)
{
    static const struct {
        const char *broker;
        const char *queue;
        const char *message_id;
        int64_t failed_at_us;
        bool is_copy;
    } rows[] = {
        {"rabbit", "staging", "", SENT_US + HOUR_US, true},
        {"", "staging", "", SENT_US + HOUR_US, true},
        {"kafka", "staging", "", SENT_US + HOUR_US, false},
        {"rabbit", "pay", "m-1", SENT_US + HOUR_US, false},
        {"rabbit", "staging", "m-1", SENT_US - HOUR_US, false},
        {"rabbit", "", "m-1", SENT_US + HOUR_US, true},
        {"rabbit", "", "", SENT_US + HOUR_US, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = letter_new(*state);
        letter->origin->broker = rows[i].broker;
        letter->origin->queue = rows[i].queue;
        letter->message = PROTO_NEW(*state, message);
        letter->message->id = bytes_of_string(rows[i].message_id);
        letter->failure->time = timestamp_new(*state, rows[i].failed_at_us);
        letter->receive_time = timestamp_new(*state, SENT_US + DAY_US);
        SentCopy copy = {id_new(SENT_US), SENT_US, "rabbit", "staging",
                         sent_digest_of(letter->message)};
        Lineage lineage = {0};
        lineage_follow_copy(&lineage, letter, &copy);
        assert_row(i, id_is_set(lineage.copy_job), rows[i].is_copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(it_must_have_failed_where_the_copy_went_and_after_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
