/* cli/arguments_test.c: command lines, as a shell hands them over. */
#include "cli/arguments.h"
#include "support/test.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static Cli parsed(Arena *arena, const char *const *words)
{
    Cli cli = {.arena = arena};
    Error err = {0};
    char *environment[] = {"DLO_SERVER=variable:1", "DLO_TOKEN=secret", "DLO_TLS=False", NULL};
    assert_ok(arguments_parse(&cli, words, environment, &err));
    return cli;
}

static void assert_refused(Arena *arena, const char *const *words, const char *message)
{
    Error err = {0};
    assert_false(arguments_parse(&(Cli){.arena = arena}, words, NULL, &err));
    assert_int_equal(err.code, ERROR_INVALID);
    assert_string_equal(err.message, message);
}

static void flags_go_anywhere_and_win_over_variables(void **state)
{
    Cli cli = parsed(*state, WORDS("--server", "flag:1", "causes", "--json", "mute", "ab"));
    assert_string_equal(cli.command->name, "causes mute");
    assert_string_equal(cli.operands.items[0], "ab");
    assert_string_equal(flag_text(&cli, "server"), "flag:1");
    assert_string_equal(flag_text(&cli, "token"), "secret");
    assert_true(cli.json);
    assert_false(flag_is_set(&cli, "tls"));
}

static void a_query_gets_back_the_quotes_that_the_shell_took(void **state)
{
    const char *cases[][2] = {
        {"a phrase", "-state:open \"a phrase\""},
        {"-a phrase", "-state:open -\"a phrase\""},
        {"Error: no amount", "-state:open \"Error: no amount\""},
        {"header.name:Ann Lee", "-state:open header.name:\"Ann Lee\""},
        {"-header.name:~Ann L*", "-state:open -header.name:~\"Ann L*\""},
        {"mentions:Ann Lee", "-state:open mentions:\"Ann Lee\""},
        {"body./amount:>500 timeout", "-state:open body./amount:>500 timeout"},
        {"body./amount:1..5 timeout", "-state:open body./amount:1..5 timeout"},
        {"body./amount > 500", "-state:open body./amount > 500"},
        {"header.name:Ann L*", "-state:open header.name:Ann L*"},
        {"queue:a timeout", "-state:open queue:a timeout"},
        {"timeout queue:a", "-state:open timeout queue:a"},
        {"\"as is\" more", "-state:open \"as is\" more"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(parsed(*state, WORDS("search", "-state:open", cases[i][0])).query,
                            cases[i][1]);
    assert_string_equal(parsed(*state, WORDS("search", "two words")).query, "two words");
    assert_string_equal(parsed(*state, WORDS("search", "--", "-json")).query, "-json");
}

static void mistakes_are_named(void **state)
{
    assert_refused(*state, WORDS("serach"), "unknown command serach; did you mean search?");
    assert_refused(*state, WORDS("search", "--limt=1"),
                   "unknown flag --limt; did you mean --limit?");
    assert_refused(*state, WORDS("search", "--limit=1", "--limit=2"), "--limit is given twice");
    assert_refused(*state, WORDS("show"), "ID is missing: dlo show ID");
    assert_refused(*state, WORDS("show", "a", "b"), "unexpected argument \"b\"");
}

static void a_slip_never_swallows_a_dry_run(void **state)
{
    assert_refused(*state, WORDS("discard", "queue:a", "-dry-run"),
                   "unknown flag -dry-run; did you mean --dry-run?");
    assert_refused(*state, WORDS("discard", "queue:a", "--note", "--dry-run"),
                   "--note needs a value: --note TEXT");
}

static void a_value_never_spills_into_the_query(void **state)
{
    assert_refused(*state, WORDS("discard", "queue:a", "--note", "stale", "readings"),
                   "\"readings\" after --note would be a search term: put the whole note in "
                   "quotes. To search for it, put it before --note");
    assert_refused(*state, WORDS("replay", "queue:a", "--include=doubtful", "fan-out"),
                   "\"fan-out\" after --include would be a search term: give --include again for "
                   "each value, and quote a value that has spaces. To search for it, put it before "
                   "--include");
    const char *meant[] = {"queue:a", "-is:doubtful", "body./a:1", "header.\"a\":b", "\"word\""};
    for (size_t i = 0; i < G_N_ELEMENTS(meant); i++)
        assert_string_equal(parsed(*state, WORDS("reopen", "--note", "x", meant[i])).query,
                            meant[i]);
    assert_string_equal(parsed(*state, WORDS("discard", "--note", "a b", "word")).query, "word");
    assert_string_equal(parsed(*state, WORDS("discard", "--note", "a", "--", "word")).query,
                        "word");
    assert_string_equal(parsed(*state, WORDS("search", "--limit", "1", "word")).query, "word");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(flags_go_anywhere_and_win_over_variables),
        ARENA_TEST(a_query_gets_back_the_quotes_that_the_shell_took),
        ARENA_TEST(mistakes_are_named),
        ARENA_TEST(a_slip_never_swallows_a_dry_run),
        ARENA_TEST(a_value_never_spills_into_the_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
