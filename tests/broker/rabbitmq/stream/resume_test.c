/* broker/rabbitmq/stream/resume_test.c: whether a stream is still the same one. */
#include "broker/rabbitmq/stream/resume.h"
#include "support/test.h"

static void a_stream_counts_as_made_anew_only_on_proof(void **state G_GNUC_UNUSED)
{
    const StreamPosition position = {.offset = 10, .digest = {{1}}};
    static const struct {
        StreamOffsets seen;
        StreamResume resume;
    } cases[] = {
        {{.found = 10, .found_digest = {{1}}, .first = 0, .count = 20}, RESUME_NEXT},
        {{.found = 10, .found_digest = {{1}}, .first = -1, .count = 0}, RESUME_NEXT},
        {{.found = 10, .found_digest = {{2}}, .first = 0, .count = 20}, RESUME_ANEW},
        /* The message is gone, and later ones are there. */
        {{.found = 11, .first = 11, .count = 5}, RESUME_NEXT},
        {{.found = 12, .first = 12, .count = 5}, RESUME_AFTER_GAP},
        {{.found = 11, .first = 10, .count = 5}, RESUME_ANEW},
        {{.found = 11, .first = -1, .count = 5}, RESUME_UNCLEAR},
        /* Nothing came from the position on. */
        {{.found = -1, .first = -1, .count = 0}, RESUME_ANEW},
        {{.found = -1, .first = 0, .count = 10}, RESUME_ANEW},
        {{.found = -1, .first = 0, .count = 11}, RESUME_UNCLEAR},
        {{.found = -1, .first = 5, .count = 6}, RESUME_UNCLEAR},
        {{.found = -1, .first = 0, .count = 0}, RESUME_UNCLEAR},
        {{.found = -1, .first = -1, .count = 11}, RESUME_UNCLEAR},
        {{.found = -1, .first = -1, .count = -1}, RESUME_UNCLEAR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        StreamResume resume = stream_resume(position, cases[i].seen);
        if (resume != cases[i].resume)
            fail_msg("case %zu gives %d, not %d", i, resume, cases[i].resume);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_counts_as_made_anew_only_on_proof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
