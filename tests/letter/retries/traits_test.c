/* letter/retries/traits_test.c: the words of a body, and what two messages are seen to share. */
#include "letter/retries/body_words.h"
#include "letter/retries/traits.h"
#include "support/test.h"

#include <string.h>

enum {
    NOTHING = -1
};

static void each_value_has_the_name_before_it(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"{\"order\": 7, \"to\": \"ann lee\"}", "order=7 to=ann to=lee "},
        {"{\"a\":{\"b\":[1,2]},\"c\" :19.90}", "b=1 b=2 c=19.90 "},
        {"{\"at\":\"2026-11-01T10:00:00Z\"}", "at=2026-11-01T10:00:00Z "},
        {"{\"error\":\"Timeout: x=1\\nagain\"}", "error=Timeout error=x error=1 error=again "},
        {"{\"inner\":\"{\\\"order\\\":7}\"}", "order=7 "},
        {"{'order': 'ORD-2026-17'}", "order=ORD-2026-17 "},
        {"<pay try=\"2\"><order>7</order></pay>", "=pay try=2 order=7 "},
        {"order=7&try=2 soon", "order=7 try=2 =soon "},
        {"pay order #7, attempt 2.", "=pay order=7 attempt=2 "},
        {"订单 7 \\", "订单=7 "},
        {"7:8", "=7 =8 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) found = g_string_new(NULL);
        WordReader reader = {.body = bytes_of_string(cases[i][0])};
        for (BodyWord word; body_words_next(&reader, &word);)
            g_string_append_printf(found, "%.*s=%.*s ", BYTES_FORMAT(word.name),
                                   BYTES_FORMAT(word.text));
        assert_string_equal(found->str, cases[i][1]);
    }
}

static Traits traits_in(const char *queue, const char *id, Bytes body)
{
    Message message = MESSAGE__INIT;
    Origin place = ORIGIN__INIT;
    message.id = bytes_of_string(id);
    place.queue = queue;
    return traits_of(&message, body, &place);
}

/* The strongest kind. */
static int shared(Traits a, Traits b)
{
    for (size_t i = 0; i < a.count; i++)
        for (size_t n = 0; n < b.count; n++)
            if (a.items[i].key == b.items[n].key)
                return (int)a.items[i].kind;
    return NOTHING;
}

static void a_copy_shares_a_trait_and_another_message_none(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *one, *other;
        int kind;
    } cases[] = {
        {"pay", "pay \n", TRAIT_SAME},
        {"{\"a\":1,\"b\":2}", "{\"b\": 2, \"a\": 1}", TRAIT_SAME},
        {"{\"a\":1}", "{\"a\":1,\"x-retry-count\":1}", TRAIT_SAME},
        {"{\"numAttempts\":1}", "{\"numAttempts\":2}", TRAIT_SAME},
        {"order-7", "order-7 retry-1", TRAIT_SAME},
        {"{\"order\":7,\"n\":1}", "{\"order\":7,\"n\":2}", TRAIT_SUBJECT},
        {"{\"paymentId\":\"p7\"}", "{\"id\":\"f3\",\"was\":{\"paymentId\":\"p7\"}}", TRAIT_SUBJECT},
        {"{\"amount\":5,\"sentAt\":1}", "{\"amount\":5,\"sentAt\":2}", TRAIT_ALIKE},
        {"{\"user\":\"ann\",\"n\":1}", "{\"user\":\"ann\",\"n\":2}", TRAIT_PART},
        {"\x0a\x09pay000017\x10\x01", "\x0a\x09pay000017\x10\x02\x18\x01", TRAIT_NUMBER},

        {"{\"order\":7}", "{\"order\":8}", NOTHING},
        {"{\"order\":7,\"shop\":\"a1\"}", "{\"order\":8,\"shop\":\"a1\"}", NOTHING},
        {"{\"order\":\"O-2026-7\"}", "{\"order\":\"O-2026-8\"}", NOTHING},
        {"{\"id\":7,\"currency\":\"EUR\"}", "{\"id\":8,\"currency\":\"EUR\"}", NOTHING},
        {"{\"id\":7,\"try\":0,\"new\":true}", "{\"id\":8,\"try\":0,\"new\":true}", NOTHING},
        {"{\"a\":1,\"b\":2}", "{\"a\":2,\"b\":1}", NOTHING},
        {"mail 7", "mail 8", NOTHING},
        {"\x01", "\x02", NOTHING},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Traits one = traits_in("q", "", bytes_of_string(cases[i].one));
        int kind = shared(one, traits_in("q", "", bytes_of_string(cases[i].other)));
        if (kind != cases[i].kind)
            fail_msg("%s and %s share %d", cases[i].one, cases[i].other, kind);
        assert_int_equal(shared(one, traits_in("r", "", bytes_of_string(cases[i].one))), NOTHING);
    }
}

static void an_id_counts_unless_the_body_names_its_order(void **state G_GNUC_UNUSED)
{
    Bytes one = BYTES("1"), two = BYTES("2"), order = BYTES("order=1");
    assert_int_equal(shared(traits_in("q", "a", one), traits_in("q", "a", two)), TRAIT_NUMBER);
    assert_int_equal(shared(traits_in("q", "a", one), traits_in("q", "b", one)), TRAIT_ALIKE);
    assert_int_equal(shared(traits_in("q", "a", order), traits_in("q", "b", order)), TRAIT_SAME);
    assert_int_equal(shared(traits_in("q", "a", order), traits_in("q", "a", BYTES("order=2"))),
                     NOTHING);
}

static void a_long_body_with_one_byte_changed_still_shares_a_trait(void **state G_GNUC_UNUSED)
{
    static const char signs[] = "abc123 ,:=-.\n{}[]\\\x01\xff";
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint8_t body[2000];
        /* Without the last two signs it is text. */
        gint32 choices = (gint32)strlen(signs) - (seed % 2 ? 2 : 0);
        for (size_t i = 0; i < sizeof body; i++)
            body[i] = (uint8_t)signs[g_rand_int_range(random, 0, choices)];
        Traits before = traits_in("q", "", bytes_of(body, sizeof body));
        body[g_rand_int_range(random, 0, sizeof body)] = '9';
        if (shared(before, traits_in("q", "", bytes_of(body, sizeof body))) == NOTHING)
            fail_msg("seed %u", seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_value_has_the_name_before_it),
        cmocka_unit_test(a_copy_shares_a_trait_and_another_message_none),
        cmocka_unit_test(an_id_counts_unless_the_body_names_its_order),
        cmocka_unit_test(a_long_body_with_one_byte_changed_still_shares_a_trait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
