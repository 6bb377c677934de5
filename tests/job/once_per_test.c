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
        {"body./n", "body={\"n\":1}", "body={\"n\":1.0}", true},
        {"body./n", "body={\"n\":1e3}", "body={\"n\":\"1000\"}", true},
        {"body./n", "body={\"n\":9007199254740993}", "body={\"n\":9007199254740992}", false},
        {"body./n", "body={\"n\":\"2.1\"}", "body={\"n\":\"2.10\"}", true},
        {"body./n", "body={\"n\":1.0}", "body={\"n\":\"1.0\"}", true},
        {"body./n", "body={\"n\":-1E3}", "body={\"n\":\"-1E3\"}", true},
        {"body./n", "body={\"n\":\"007\"}", "body={\"n\":\"7\"}", false},
        {"body./n", "body={\"n\":\"+7\"}", "body={\"n\":7}", false},
        {"header.order", "h.order=7.0", "n.order=7", true},
        {"header.order", "h.order=007", "n.order=7", false},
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

static void a_mistake_is_told_what_was_meant(void **state)
{
    static const char *const rows[][2] = {
        {"amount", "write message, message-id, key.NAME, header.NAME, label.NAME or "
                   "body./json/pointer"},
        {"mesage-id", "unknown field; did you mean \"message-id\"?"},
        {"order", "unknown field; did you mean \"key.order\"?"},
        {"headers.order", "unknown field; did you mean \"header.order\"?"},
        {"key.ordre", "unknown key; did you mean \"order\"?"},
        {"body.order", "a JSON pointer starts with /, as in /order/id"},
    };
    BusinessKeys keys = {&(BusinessKey){.name = "order"}, 1, NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        OncePer once_per;
        Error err;
        assert_false(once_per_parse(*state, rows[i][0], &keys, &once_per, &err));
        assert_string_equal(err.message, arena_printf(*state, "once_per: %s", rows[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(letters_count_as_one_as_listed),
        ARENA_TEST(a_mistake_is_told_what_was_meant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
