/* job/once_per_test.c: which two letters count as one. */
#include "job/once_per.h"

#include "support/short_letter.h"
#include "support/test.h"

static void letters_count_as_one_as_listed(void **state)
{
    static const struct {
        const char *once_per;
        const char *one;
        const char *other;
        bool are_one;
    } rows[] = {
        {"message", "id=m", "id=m", true},
        {"message", "id=m", "id=m body=11", false},
        {"message", "", "", false},
        {"message", "offset=7 consumer=ledger", "offset=7 consumer=ledger body=11", true},
        {"message", "offset=7 consumer=ledger id=m", "offset=7 consumer=mail id=m", false},
        {"message-id", "id=m", "id=m body=11", true},
        {"header.order", "h.order=7 consumer=a", "n.order=7 consumer=b", true},
        {"header.order", "h.order=7", "h.order=7 queue=refund", false},
        {"header.order", "", "", false},
        {"Message-Id", "id=m", "id=m body=11", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        OncePer once_per;
        Error err;
        assert_ok(once_per_parse(*state, rows[i].once_per, &(BusinessKeys){0}, &once_per, &err));
        const Letter *one = short_letter(*state, rows[i].one);
        const Letter *other = short_letter(*state, rows[i].other);
        Id value = once_per_values(&once_per, one, one->origin).value;
        assert_row(i,
                   id_is_set(value) &&
                       id_equal(value, once_per_values(&once_per, other, other->origin).value),
                   rows[i].are_one);
    }
}

static void a_word_that_is_no_field_is_told_the_choices(void **state)
{
    OncePer once_per;
    Error err;

    assert_false(once_per_parse(*state, "order", NULL, &once_per, &err));

    assert_non_null(strstr(err.message, "message-id, key.NAME, header.NAME"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(letters_count_as_one_as_listed),
        ARENA_TEST(a_word_that_is_no_field_is_told_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
