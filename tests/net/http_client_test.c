/* net/http_client_test.c: what the client refuses to send. The fixer's tests drive the rest. */
#include "net/http_client.h"

#include "base/clock.h"
#include "support/test.h"

static Error refusal_of(Arena *arena, const char *url, const char *header)
{
    HttpRequest request = {.method = "GET",
                           .url = url,
                           .headers = (const char *const[]){header, NULL},
                           .timeout_us = MINUTE_US,
                           .answer_bytes_max = 1 << 20};
    HttpClient *client = http_client_new();
    HttpAnswer answer;
    Error err = {0};
    bool answered = http_client_send(client, &request, arena, &answer, &err);
    http_client_free(client);
    assert_false(answered);
    return err;
}

static void only_http_and_https_are_spoken(void **state)
{
    Error err = refusal_of(*state, "file://" TESTS_DIR "/CMakeLists.txt", NULL);

    assert_int_equal(err.code, ERROR_INVALID);
    assert_string_equal(err.message, "the URL must begin with http:// or https://");
}

static void a_header_cannot_smuggle_in_another(void **state)
{
    Error err = refusal_of(*state, "file://" TESTS_DIR "/CMakeLists.txt", "A: b\r\nC: d");

    assert_string_equal(err.message, "an HTTP header holds a line break");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_http_and_https_are_spoken),
        ARENA_TEST(a_header_cannot_smuggle_in_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
