/* broker/kafka/owner_test.c: whose drain a topic is. */
#include "broker/kafka/owner.h"
#include "support/test.h"

static void a_topic_is_taken_only_when_nothing_speaks_of_another_reader(void **state G_GNUC_UNUSED)
{
    static const struct {
        OwnerEvidence evidence;
        const char *take_over_from;
        Owner owner;
    } cases[] = {
        {{.mark = "us"}, "", OWNER_WE},
        {{.mark = "us", .previous = OWNER_OTHER_MEMBER}, "", OWNER_WE},
        {{.mark = "them"}, "", OWNER_OTHER_STORE},
        {{.mark = "them", .was_drained = true, .previous = OWNER_WE}, "", OWNER_OTHER_STORE},
        {{.mark = "them", .previous = OWNER_NOBODY}, "", OWNER_OTHER_STORE},
        /* Taking over. */
        {{.mark = "them", .has_member = FACT_NO}, "them", OWNER_WE},
        {{.mark = "them", .has_member = FACT_YES}, "them", OWNER_OTHER_MEMBER},
        {{.mark = "them"}, "them", OWNER_UNDECIDED},
        {{.mark = "them", .previous = OWNER_WE}, "them", OWNER_WE},
        {{.mark = "them", .has_member = FACT_NO}, "a third", OWNER_OTHER_STORE},
        {{.mark = "them", .has_member = FACT_NO}, OWNER_UNMARKED, OWNER_OTHER_STORE},
        /* Offsets without a mark. */
        {{.has_offsets = true}, "", OWNER_UNMARKED_OFFSETS},
        {{.has_offsets = true}, "them", OWNER_UNMARKED_OFFSETS},
        {{.has_offsets = true}, OWNER_UNMARKED, OWNER_WE},
        {{.has_offsets = true, .was_drained = true}, "", OWNER_WE},
        {{.has_offsets = true, .previous = OWNER_WE}, "", OWNER_WE},
        {{.has_offsets = true, .previous = OWNER_NOBODY}, "", OWNER_UNMARKED_OFFSETS},
        /* No offsets. */
        {{.has_member = FACT_NO}, "", OWNER_NOBODY},
        {{.has_member = FACT_UNKNOWN}, "", OWNER_UNDECIDED},
        {{.has_member = FACT_YES}, "", OWNER_OTHER_MEMBER},
        {{.has_member = FACT_YES, .was_drained = true}, "", OWNER_OTHER_MEMBER},
        {{.has_member = FACT_YES, .previous = OWNER_NOBODY}, "", OWNER_NOBODY},
        {{.has_member = FACT_UNKNOWN, .previous = OWNER_OTHER_MEMBER}, "", OWNER_OTHER_MEMBER},
        {{.has_member = FACT_NO, .previous = OWNER_OTHER_MEMBER}, "", OWNER_NOBODY},
        {{.has_member = FACT_NO, .previous = OWNER_OTHER_STORE}, "", OWNER_OTHER_STORE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Owner owner = kafka_owner(cases[i].evidence, "us", cases[i].take_over_from);
        if (owner != cases[i].owner)
            fail_msg("case %zu gives %d, not %d", i, owner, cases[i].owner);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_topic_is_taken_only_when_nothing_speaks_of_another_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
