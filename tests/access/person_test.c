/* access/person_test.c: which claims make which caller. */
#include "access/oidc/person.h"

#include "base/clock.h"
#include "support/test.h"

#include <string.h>

#define NOW_US (1000000 * SECOND_US)
#define TEAMS(...)                                                                                 \
    {                                                                                              \
        (const char *[]){__VA_ARGS__}, sizeof((char *[]){__VA_ARGS__}) / sizeof(char *)            \
    }

static GroupConfig groups[] = {
    {"pay-view", ROLE_VIEWER, TEAMS("pay")},
    {"pay-ops", ROLE_OPERATOR, TEAMS("pay")},
    {"staff", ROLE_VIEWER, {0}},
    {"ship-ops", ROLE_OPERATOR, TEAMS("ship")},
    {"both-ops", ROLE_OPERATOR, TEAMS("pay", "ship")},
    {"ship-admin", ROLE_ADMIN, TEAMS("ship")},
    {"sre", ROLE_OPERATOR, {0}},
    {"help", ROLE_SUPPORT, {0}},
    {"apps", ROLE_REPORTER, {0}},
};
static TeamConfig teams[] = {{"pay", TEAMS("*/pay.*")}, {"ship", TEAMS("*/ship.*")}};
static const Config usual = {
    .oidc = {.issuer = "https://id.test",
             .client_id = "dlo",
             .groups_claim = "groups",
             .groups = {groups, G_N_ELEMENTS(groups)}},
    .teams = {teams, G_N_ELEMENTS(teams)},
};

/* `changes` are members to put into good claims, with ' for ". A null removes one. */
static bool identify(Arena *arena, const Config *config, const char *changes, Caller *out,
                     Error *err)
{
    json_auto_t *claims = json_pack("{ss ss ss si s[s]}", "iss", "https://id.test", "aud", "dlo",
                                    "sub", "7", "exp", 1000001, "groups", "sre");
    char *text = g_strdelimit(arena_printf(arena, "{%s}", changes), "'", '"');
    json_auto_t *changed = document_parse(bytes_of_string(text));
    assert_non_null(changed);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(changed, name, value)
    {
        if (json_is_null(value))
            json_object_del(claims, name);
        else
            json_object_set(claims, name, value);
    }
    return person_identify(config, claims, NOW_US, arena, out, err);
}

static Caller caller_of(Arena *arena, const Config *config, const char *changes)
{
    Caller caller;
    Error err;
    assert_ok(identify(arena, config, changes, &caller, &err));
    return caller;
}

static void issuer_audience_and_times_are_checked(void **state)
{
    static const char *const rows[][2] = {
        {"'aud':['x','dlo'],'azp':'dlo'", NULL},
        {"'nbf':1000060,'iat':1000060.5", NULL},
        {"'iss':'https://id.test/'", "the token's issuer is not https://id.test"},
        {"'iss':['https://id.test']", "the token's issuer is not https://id.test"},
        {"'iss':null", "the token's issuer is not https://id.test"},
        {"'aud':'dlo2'", "the token's audience is not \"dlo\""},
        {"'aud':[]", "the token's audience is not \"dlo\""},
        {"'aud':null", "the token's audience is not \"dlo\""},
        {"'aud':['x','dlo'],'azp':'x'", "the token was issued to another client than \"dlo\""},
        {"'exp':1000000", "the token expired at 1970-01-12T13:46:40Z"},
        {"'exp':null", "the token has no time in `exp`"},
        {"'exp':'2000000'", "the token has no time in `exp`"},
        {"'exp':1e300", "the token has no time in `exp`"},
        {"'nbf':'now'", "the token has no time in `nbf`"},
        {"'nbf':1000061",
         "the token is not valid until 1970-01-12T13:47:41Z; is dlo's clock right?"},
        {"'iat':1000061",
         "the token is not valid until 1970-01-12T13:47:41Z; is dlo's clock right?"},
        {"'sub':null", "the token has no plain text in `sub`"},
        {"'sub':''", "the token has no plain text in `sub`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Caller caller;
        Error err;
        assert_row(i, identify(*state, &usual, rows[i][0], &caller, &err), !rows[i][1]);
        if (rows[i][1]) {
            assert_string_equal(err.message, rows[i][1]);
            assert_row(i, err.code, ERROR_UNAUTHENTICATED);
        }
    }
}

static void an_audience_takes_the_place_of_the_client(void **state)
{
    Config config = usual;
    config.oidc.audience = "api";
    caller_of(*state, &config, "'aud':'api','azp':'a-script'");
    assert_false(identify(*state, &config, "", &(Caller){0}, &(Error){0}));
}

static void the_highest_role_wins_with_its_own_teams(void **state)
{
    static const struct {
        const char *groups;
        Role role;
        const char *scope;
    } rows[] = {
        {"['pay-ops','other']", ROLE_OPERATOR, "the team pay"},
        {"'pay-ops'", ROLE_OPERATOR, "the team pay"},
        {"['pay-ops','ship-ops']", ROLE_OPERATOR, "the teams pay, ship"},
        {"['pay-ops','both-ops']", ROLE_OPERATOR, "the teams pay, ship"},
        {"['pay-ops','sre']", ROLE_OPERATOR, "all"},
        {"['staff','pay-ops']", ROLE_OPERATOR, "the team pay"},
        {"['staff','ship-ops']", ROLE_OPERATOR, "the team ship"},
        {"['help','pay-ops']", ROLE_OPERATOR, "the team pay"},
        {"['pay-view','ship-ops']", ROLE_OPERATOR, "the team ship"},
        {"['sre','ship-admin']", ROLE_ADMIN, "the team ship"},
        {"['apps','pay-view']", ROLE_VIEWER, "the team pay"},
        {"[7,null,'help','staff']", ROLE_SUPPORT, "all"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Caller caller =
            caller_of(*state, &usual, arena_printf(*state, "'groups':%s", rows[i].groups));
        assert_row(i, caller.role, rows[i].role);
        assert_string_equal(caller.scope ? scope_describe(*state, caller.scope) : "all",
                            rows[i].scope);
    }
}

static void no_set_of_groups_gives_more_than_one_of_them_does(void **state)
{
    static const char *const queues[] = {"pay.in", "ship.in", "other"};
    for (unsigned set = 1; set < 1U << G_N_ELEMENTS(groups); set++) {
        const char *list = "'none'";
        for (unsigned g = 0; g < G_N_ELEMENTS(groups); g++)
            if (set & 1U << g)
                list = arena_printf(*state, "%s,'%s'", list, groups[g].name);
        Caller caller = caller_of(*state, &usual, arena_printf(*state, "'groups':[%s]", list));
        for (size_t q = 0; q < G_N_ELEMENTS(queues); q++) {
            bool is_granted = false;
            for (unsigned g = 0; g < G_N_ELEMENTS(groups); g++)
                is_granted |= (set & 1U << g) && groups[g].role == caller.role &&
                              scope_owns(scope_of_teams(*state, &usual.teams, groups[g].teams), "b",
                                         queues[q]);
            assert_row(set, scope_owns(caller.scope, "b", queues[q]), is_granted);
        }
    }
}

static void a_person_in_no_group_gets_nothing(void **state)
{
    static const char *const rows[][2] = {
        {"['SRE','/sre',['sre']]", "its `oidc.groups` has none of [\"SRE\",\"/sre\",[\"sre\"]]"},
        {"'sre staff'", "its `oidc.groups` has none of [\"sre staff\"]"},
        {"[]", "its `oidc.groups` has none of []"},
        {"null", "the token has no claim `groups`. The provider must put a person's groups there"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        assert_false(identify(*state, &usual, arena_printf(*state, "'groups':%s", rows[i][0]),
                              &(Caller){0}, &err));
        assert_row(i, err.code, ERROR_FORBIDDEN);
        assert_string_equal(err.message, arena_printf(*state, "7 may not use dlo: %s", rows[i][1]));
    }
}

static void groups_may_be_in_another_claim(void **state)
{
    Config config = usual;
    config.oidc.groups_claim = "realm_access.roles";
    assert_int_equal(caller_of(*state, &config, "'realm_access':{'roles':['help']}").role,
                     ROLE_SUPPORT);
    assert_false(identify(*state, &config, "'realm_access':7", &(Caller){0}, &(Error){0}));
    config.oidc.groups_claim = "https://shop.test/groups";
    assert_int_equal(caller_of(*state, &config, "'https://shop.test/groups':['staff']").role,
                     ROLE_VIEWER);
}

static void a_name_passes_for_nothing_else_and_never_changes_the_subject(void **state)
{
    static const char *const rows[][2] = {
        {"'preferred_username':'Zoë Lee','email':'z@x.test'", "sso:Zoë Lee"},
        {"'email':'z@x.test'", "sso:z@x.test"},
        {"'email':'z@x.test','email_verified':false", "sso:7"},
        {"'preferred_username':'rule:retry'", "sso:rule:retry"},
        {"'preferred_username':'dlo'", "sso:dlo"},
        {"'preferred_username':'a\\nrule:retry'", "sso:7"},
        {"'preferred_username':'a\\u2028rule:retry'", "sso:7"},
        {"'preferred_username':'\\u202eold'", "sso:7"},
        {"'preferred_username':'an\\u200bn'", "sso:7"},
        {"'preferred_username':5,'name':'Ann'", "sso:7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Caller caller = caller_of(*state, &usual, rows[i][0]);
        assert_string_equal(caller.actor, rows[i][1]);
        assert_string_equal(caller.subject, "sso:7");
    }
    const char *too_long = arena_printf(*state, "'preferred_username':'%0256d'", 1);
    assert_string_equal(caller_of(*state, &usual, too_long).actor, "sso:7");
    Config config = usual;
    config.oidc.name_claim = "upn";
    assert_string_equal(caller_of(*state, &config, "'upn':'a','email':'b'").actor, "sso:a");
    assert_string_equal(caller_of(*state, &config, "'email':'b'").actor, "sso:7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(issuer_audience_and_times_are_checked),
        ARENA_TEST(an_audience_takes_the_place_of_the_client),
        ARENA_TEST(the_highest_role_wins_with_its_own_teams),
        ARENA_TEST(no_set_of_groups_gives_more_than_one_of_them_does),
        ARENA_TEST(a_person_in_no_group_gets_nothing),
        ARENA_TEST(groups_may_be_in_another_claim),
        ARENA_TEST(a_name_passes_for_nothing_else_and_never_changes_the_subject),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
