/* When a nack proves that the queue does not have the message. */
#include "broker/rabbitmq/nacks.h"

#include "support/test.h"

#define COUNTS(depth_before, depth_after, readers, acks)                                           \
    .before = {.depth = (depth_before), .consumers = (readers)},                                   \
    .after = {.depth = (depth_after), .consumers = (readers)}, .confirmed = (acks)

static void only_a_queue_that_is_seen_to_be_full_has_refused(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *name;
        NackEvidence evidence;
        bool refused;
    } cases[] = {
        {"it was full already", {COUNTS(100, 100, 0, 0)}, true},
        {"it filled up", {COUNTS(60, 100, 0, 40)}, true},
        {"it has more than it confirmed", {COUNTS(60, 101, 0, 40)}, false},
        {"it has less than it confirmed", {COUNTS(60, 99, 0, 40)}, false},
        {"it made room by itself", {COUNTS(60, 100, 0, 40), .had_room_later = true}, false},
        {"a consumer may have taken some", {COUNTS(60, 100, 1, 40)}, false},
        {"a consumer came", {.before = {.depth = 9}, .after = {.depth = 9, .consumers = 1}}, false},
        {"it is empty", {COUNTS(0, 0, 0, 0)}, false},
        {"it tells nothing", {COUNTS(-1, -1, -1, 0)}, false},
        {"it outlived the nack", {COUNTS(5, 0, 1, 3), .outlived_nack = true}, true},
        {"it did, and is now down", {COUNTS(5, -1, 1, 3), .outlived_nack = true}, false},
        {"it nacked again", {COUNTS(99, 100, 1, 0), .nacked_again = true}, true},
        {"it did, and is empty", {COUNTS(0, 0, 1, 0), .nacked_again = true}, false},
        {"it is a quorum queue", {COUNTS(0, 0, 1, 0), .is_quorum = true}, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (nacks_were_refusals(&cases[i].evidence) != cases[i].refused)
            fail_msg("%s", cases[i].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_queue_that_is_seen_to_be_full_has_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
