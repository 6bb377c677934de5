/* net/oauth_test.c: reading a token endpoint's answer. */
#include "base/clock.h"
#include "net/oauth.h"
#include "support/test.h"

#include <string.h>

/* Its claims are {"exp":1100}. */
#define JWT "\"access_token\": \"e30.eyJleHAiOjExMDB9.c2ln\""

static void a_token_lasts_for_the_shortest_time_that_is_stated(void **state)
{
    static const struct {
        const char *answer;
        int64_t asked_s, life_s;
    } cases[] = {
        {"{\"access_token\": \"a\", \"expires_in\": 60}", 1000, 60},
        {"\xEF\xBB\xBF{\"access_token\": \"a\",\r\n\"expires_in\": \"3599\"}\r\n", 1000, 3599},
        {"{\"access_token\": \"a.b.c\"}", 1000, 300},
        {"{\"access_token\": \"a\", \"expires_in\": -1}", 1000, 300},
        {"{\"access_token\": \"a\", \"expires_in\": \"nan\"}", 1000, 300},
        {"{\"access_token\": \"a\", \"expires_in\": 1e999}", 1000, 86400},
        {"{" JWT "}", 1000, 100},
        {"{" JWT ", \"expires_in\": 3600}", 1000, 100},
        {"{" JWT ", \"expires_in\": 60}", 1000, 60},
        {"{" JWT ", \"expires_in\": 60}", 2000, 60},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        BearerToken token;
        Error err;
        assert_ok(oauth_read_token(*state, bytes_of_string(cases[i].answer),
                                   cases[i].asked_s * SECOND_US, &token, &err));
        assert_row(i, token.expires_us, (cases[i].asked_s + cases[i].life_s) * SECOND_US);
    }
}

static void an_answer_without_a_sound_token_is_refused_and_not_quoted(void **state)
{
    static const char *const answers[] = {
        "",
        "<html>s3cret",
        "[\"s3cret\"]",
        "{\"access_token\": \"s3cret",
        "{\"access_token\": \"\"}",
        "{\"access_token\": null}",
        "{\"access_token\": {\"a\": \"s3cret\"}}",
        "{\"access_token\": \"s3cret\\u0001role=admin\"}",
        "{\"access_token\": \"s3cret\\u0000\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        BearerToken token;
        Error err;
        assert_row(i, oauth_read_token(*state, bytes_of_string(answers[i]), 0, &token, &err),
                   false);
        assert_null(strstr(err.message, "s3cret"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_token_lasts_for_the_shortest_time_that_is_stated),
        ARENA_TEST(an_answer_without_a_sound_token_is_refused_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
