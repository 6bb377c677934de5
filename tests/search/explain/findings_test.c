/* Seeded letters with and without something to find. Every finding's term is run on the letters,
 * and must select exactly its shares. */
#include "letter/header.h"
#include "search/explain/contrast.h"
#include "search/explain/findings.h"
#include "support/samples.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

/* One letter in the making. */
typedef struct {
    Arena *arena;
    GRand *chance;
    bool is_selected;
    int number; /* The selection's letters come first. */
    Letter *letter;
    GString *members; /* Of its body, each followed by a comma. */
    const void *argument;
} Draft;

typedef struct {
    void (*plant)(Draft *draft);
    const void *argument;
    int counts[SIDES];
    guint32 seed;
    const char *query;
    bool may_be_inexact;
} Scene;

static int roll(Draft *draft, int sides)
{
    return g_rand_int_range(draft->chance, 0, sides);
}

static void header(Draft *draft, const char *name, const char *text)
{
    header_add(draft->arena, draft->letter->message,
               header_new_text(draft->arena, bytes_of_string(name), bytes_of_string(text)));
}

#define MEMBER(draft, format, ...) g_string_append_printf((draft)->members, format ",", __VA_ARGS__)
#define TEXT(draft, ...) arena_printf((draft)->arena, __VA_ARGS__)

/* What real letters have, and none of which tells the sides apart. */
static void add_noise(Draft *draft, int64_t time_us)
{
    header(draft, "schema", "3");
    header(draft, "region", TEXT(draft, "region-%d", roll(draft, 3)));
    header(draft, "pod", TEXT(draft, "pod-%d", roll(draft, 40)));
    header(draft, "request", TEXT(draft, "%08x", g_rand_int(draft->chance)));
    header(draft, "sent", TEXT(draft, "%" G_GINT64_FORMAT, time_us / SECOND_US));
    if (roll(draft, 2))
        header(draft, "sometimes", "yes");
    MEMBER(draft, "\"orderId\":%d,\"n\":%d", 1000 + draft->number, draft->number);
    MEMBER(draft, "\"invoice\":%d", 7 * draft->number + roll(draft, 7));
    MEMBER(draft, "\"created\":\"%s\"", time_format(draft->arena, time_us));
    MEMBER(draft, "\"weight\":%d.%d,\"gift\":%s", roll(draft, 90), roll(draft, 10),
           roll(draft, 5) ? "false" : "true");
    draft->letter->origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
    draft->letter->origin->partition = roll(draft, 6);
}

static Letter *make_letter(Draft draft, const Scene *scene)
{
    g_autoptr(GString) members = g_string_new("");
    int64_t time_us = SAMPLE_NOW_US - SECOND_US + draft.number * 10 * MILLISECOND_US;
    Letter *letter = draft.letter = letter_new(draft.arena);
    draft.members = members;
    letter->origin->queue = "pay";
    letter->message = PROTO_NEW(draft.arena, message);
    letter->receive_time = timestamp_new(draft.arena, time_us);
    add_noise(&draft, time_us);
    if (scene->plant)
        scene->plant(&draft);
    if (!message_has_body(letter->message))
        message_set_body(letter->message,
                         bytes_of_string(TEXT(&draft, "{%s\"end\":1}", members->str)));
    return letter;
}

static double share_selected(const Query *query, Letter **letters, int count)
{
    double counts[TRUTH_UNKNOWN + 1] = {0};
    for (int i = 0; i < count; i++) {
        g_auto(BodyView) view = query_view(query, letters[i]);
        counts[query_decide(query, &view)]++;
    }
    return count > 0 ? counts[TRUTH_YES] / (counts[TRUTH_YES] + counts[TRUTH_NO]) : 0;
}

static ExplainLettersResponse *explain(Arena *arena, Scene scene)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(scene.seed);
    g_autoptr(Facts) facts = facts_new();
    g_autoptr(Arena) scratch = arena_new();
    const Query *query = sample_query(scratch, scene.query ? scene.query : "");
    Restating restating = restating_new(scratch, (DialectList){0});
    restating_add_query(&restating, query);
    Letter **letters[SIDES];
    for (Side side = 0; side < SIDES; side++) {
        letters[side] = ARENA_NEW(scratch, Letter *, (size_t)scene.counts[side]);
        for (int i = 0; i < scene.counts[side]; i++) {
            Draft draft = {scratch, chance, side == SIDE_SELECTION, i + (int)side * scene.counts[0],
                           .argument = scene.argument};
            letters[side][i] = make_letter(draft, &scene);
            g_auto(BodyView) view = query_view(query, letters[side][i]);
            assert_true(facts_add_letter(facts, side, query->keys, &view));
            restating_add_letter(&restating, letters[side][i]);
        }
    }
    ExplainLettersResponse *answer = PROTO_NEW(arena, explain_letters_response);
    findings_list(arena, &(Comparison){query, facts, &restating, {1, 1}, 20}, answer);
    for (size_t i = 0; i < answer->n_findings; i++) {
        const ExplainFinding *finding = answer->findings[i];
        const Query *term = sample_query(scratch, finding->term);
        double shares[SIDES] = {finding->share, finding->baseline_share};
        for (Side side = 0; side < SIDES; side++)
            if (fabs(share_selected(term, letters[side], scene.counts[side]) - shares[side]) >
                (scene.may_be_inexact ? 0.05 : 1e-9))
                fail_msg("%s does not select its share of side %d", finding->term, side);
    }
    return answer;
}

static const char *terms_of(Arena *arena, const ExplainLettersResponse *answer)
{
    const char *terms = "";
    for (size_t i = 0; i < answer->n_findings; i++)
        terms = arena_printf(arena, "%s%s%s", terms, i ? " | " : "", answer->findings[i]->term);
    return terms;
}

#define FINDS(terms, ...)                                                                          \
    assert_string_equal(terms_of(*state, explain(*state, (Scene){__VA_ARGS__})), terms)

static void plant_bad_build(Draft *draft)
{
    if (!draft->is_selected)
        MEMBER(draft, "\"vat\":%d", roll(draft, 3) * 7);
    header(draft, "build", draft->is_selected && draft->number % 50 ? "77a" : "76f");
}

static void a_missing_field_and_a_build_come_in_order(void **state)
{
    ExplainLettersResponse *answer =
        explain(*state, (Scene){plant_bad_build, .counts = {2000, 1000}});
    assert_string_equal(terms_of(*state, answer), "-has:body./vat | header.build:77a");
    const ExplainFinding *vat = answer->findings[0];
    const ExplainFinding *build = answer->findings[1];
    assert_int_equal(answer->outcome, EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_FOUND);
    assert_true(vat->missing && vat->share == 1 && vat->baseline_share == 0);
    assert_string_equal(vat->field, "body./vat");
    assert_true(!build->missing && build->share == 0.98 && build->baseline_share == 0);
    assert_string_equal(build->value, "77a");
    for (guint32 seed = 1; seed <= 10; seed++)
        FINDS("-has:body./vat | header.build:77a", plant_bad_build, .counts = {20, 50},
              .seed = seed);
}

static void plant_running_total(Draft *draft)
{
    plant_bad_build(draft);
    MEMBER(draft, "\"total\":%d", draft->number);
}

static void an_amount_that_grows_with_time_comes_later(void **state)
{
    FINDS("-has:body./vat | header.build:77a | body./total:<200", plant_running_total,
          .counts = {200, 100});
}

static void noise_gives_no_findings(void **state)
{
    static const int sizes[][SIDES] = {{3, 200}, {8, 8}, {30, 100}, {200, 10}, {150, 150}};
    for (guint32 seed = 0; seed < 150; seed++) {
        const int *counts = sizes[seed % G_N_ELEMENTS(sizes)];
        FINDS("", .counts = {counts[0], counts[1]}, .seed = seed);
    }
    assert_int_equal(explain(*state, (Scene){.counts = {2000, 1000}})->outcome,
                     EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NOTHING_FOUND);
}

static void without_a_baseline_it_lists_what_is_uniform(void **state)
{
    ExplainLettersResponse *answer =
        explain(*state, (Scene){plant_bad_build, .counts = {100, 0}, .query = "queue:pay"});
    assert_int_equal(answer->outcome, EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_BASELINE);
    assert_string_equal(terms_of(*state, answer),
                        "body./end:1 | header.schema:3 | header.build:77a");
    assert_string_equal(answer->findings[2]->query, "queue:pay header.build:77a");
    assert_int_equal(answer->findings[2]->baseline_share_value_case, 0);
}

static void too_few_letters_are_told_apart_from_nothing_to_find(void **state)
{
    assert_int_equal(explain(*state, (Scene){plant_bad_build, .counts = {2, 50}})->outcome,
                     EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_TOO_FEW_LETTERS);
    assert_int_equal(explain(*state, (Scene){.counts = {0, 0}})->outcome,
                     EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_LETTERS);
}

/* In each side's members, # is a random digit. */
static void plant_members(Draft *draft)
{
    const char *const *members = draft->argument;
    char *text = arena_strdup(draft->arena, members[!draft->is_selected]);
    for (char *at = text; (at = strchr(at, '#'));)
        *at = (char)('0' + roll(draft, 10));
    if (*text != '\0')
        MEMBER(draft, "%s", g_strdelimit(text, "`", '"'));
}

static void each_fact_about_a_body_is_one_finding(void **state)
{
    static const char *const rows[][3] = {
        {"`a`:`1##.5`", "`a`:1##.5", "has-string:body./a"},
        {"`a`:`7`", "`a`:7", "has-string:body./a"},
        {"`a`:`7.50`", "`a`:1#", "body./a:=7.5"},
        {"`a`:7.50", "`a`:1#", "body./a:7.5"},
        {"`a`:`007`", "`a`:`7`", "body./a:007"},
        {"`a`:null", "`a`:1##", "body./a:null"},
        {"`a`:``", "`a`:`x###`", "body./a:\"\""},
        {"`a`:[]", "`a`:[{`b`:1},{`b`:2}]", "body./a:\"[]\""},
        {"", "`a`:{`b`:1,`c`:{`d`:2}}", "-has:body./a"},
        {"`a`:{`b`:1,`c`:`x###`}", "", "has:body./a"},
        {"`a`:`x###`", "`a`:{`b`:1,`c`:2}", "has-string:body./a"},
        {"`a`:[{`b`:1},{`b`:1}]", "`a`:[{`b`:1,`c`:1},{`b`:1,`c`:1}]", "-has:body./a/0/c"},
        {"`a`:1,`a`:2", "`a`:1", "body./a:2"},
        {"`price`:9", "`price`:1#", "key.price:9"},
        {"", "`price`:1#", "-has:key.price"},
        {"`amount`:5##.#1", "`amount`:4##.#1", "body./amount:>500"},
        {"`amount`:`-1#`", "`amount`:`#1`", "body./amount:<0"},
        {"`limit`:1#", "`limit`:#", "body./limit:>=10"},
        {"`due`:`0001-01-01T00:00:00Z`", "`due`:`2026-01-01T00:0#:00Z`",
         "body./due:\"0001-01-01T00:00:00Z\""},
        {"`due`:`2026-01-01T00:00:00Z`", "`due`:`2026-01-01T00:10:00Z`", ""},
        {"`userId`:1###", "`userId`:2###", ""},
        {"`user`:1###########", "`user`:2###########", ""},
        {"`userId`:17", "`userId`:2###", "body./userId:17"},
        {"`a/b ~*`:`>5`", "`a/b ~*`:1", "body.\"/a~1b ~0*\":\">5\""},
        {"``:`a\\u0000'\\u202e`", "``:1", "body./:\"a\\x00\\x27\\xe2\\x80\\xae\""},
        {"`\\ud800`:1", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        FINDS(rows[i][2], plant_members, rows[i], .counts = {100, 100});
}

static void plant_header(Draft *draft)
{
    const char *const *row = draft->argument;
    header(draft, row[0], draft->is_selected ? row[1] : "other");
}

static void any_header_can_be_pasted_into_a_query(void **state)
{
    static const char *const texts[] = {
        "a b", "\"", "\\",  "\\x41", "*",   ">5",  "1..2", "~a", "a,b", "a:b",      "a=b", "(a",
        "'",   "-a", "“a”", "a/b",   "./a", "AND", "订单", "\n", "1e3", "a\u00a0b", "null"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *row[] = {texts[i], texts[i]};
        ExplainLettersResponse *answer =
            explain(*state, (Scene){plant_header, row, .counts = {30, 30}});
        assert_row(i, (int64_t)answer->n_findings, 1);
        assert_string_equal(answer->findings[0]->value, texts[i]);
    }
    static const char *const rows[][3] = {
        {"a", "\xff\xfe", "header.a:\"\\xff\\xfe\""},
        {"\xff", "a", ""},
        {"", "a", ""},
        {"x-exception-message", "no VAT", ""},
        {"x-first-death-reason", "expired", ""},
        {"kafka_dlt-original-partition", "1", ""},
        {"x-dlo-replay", "letter=1", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        FINDS(rows[i][2], plant_header, rows[i], .counts = {30, 30});
}

static void plant_failure_headers(Draft *draft)
{
    const char *text = draft->is_selected ? "no VAT" : "timeout";
    draft->letter->failure->text = bytes_of_string(text);
    header(draft, "why", text);
    header(draft, "reason_poisoned", TEXT(draft, "handler: %s", text));
    header(draft, "meta", draft->is_selected ? "{\"app\":\"ios\"}" : "{\"app\":\"web\"}");
}

static void what_restates_the_failure_or_the_query_is_no_finding(void **state)
{
    FINDS("header.meta./app:ios", plant_failure_headers, .counts = {50, 50});
    FINDS("header.build:77a", plant_bad_build, .counts = {50, 50}, .query = "-has:body./vat");
}

static void plant_place_and_time(Draft *draft)
{
    Letter *letter = draft->letter;
    int minutes = draft->is_selected ? 100 + draft->number % 20 : 1 + roll(draft, 1000);
    letter->failure->time = timestamp_new(draft->arena, SAMPLE_NOW_US - minutes * MINUTE_US);
    letter->origin->consumer = draft->is_selected || roll(draft, 2) ? BYTES("ledger") : BYTES("x");
    if (draft->is_selected)
        letter->origin->partition = 4;
    header(draft, "tenant", TEXT(draft, "t%d", draft->is_selected ? draft->number % 3 / 2 : 2));
}

static void consumer_partition_and_time_are_compared(void **state)
{
    FINDS("partition:4 | header.tenant:t0 | consumer:ledger | "
          "since:2026-11-03T10:01:00Z until:2026-11-03T10:21:00Z | header.tenant:t1",
          plant_place_and_time, .counts = {900, 900}, .seed = 2);
}

static void plant_undecoded(Draft *draft)
{
    MEMBER(draft, "\"price\":%d", 5);
    if (draft->is_selected == *(const bool *)draft->argument && draft->number % 10)
        message_set_body(draft->letter->message, BYTES("\x01\x02\xff"));
}

static void an_undecoded_body_lacks_no_field(void **state)
{
    FINDS("is:undecoded", plant_undecoded, &(bool){true}, .counts = {300, 300});
    FINDS("", plant_undecoded, &(bool){false}, .counts = {300, 300});
}

static void plant_among_many_names(Draft *draft)
{
    for (int i = 0; i < 1200; i++)
        MEMBER(draft, "\"%08x\":1", g_rand_int(draft->chance));
    plant_bad_build(draft);
}

static void names_that_never_repeat_crowd_nothing_out(void **state)
{
    FINDS("-has:body./vat | header.build:77a", plant_among_many_names, .counts = {100, 100},
          .may_be_inexact = true);
}

static void letters_of_a_few_blocks_count_for_less(void **state G_GNUC_UNUSED)
{
    const Contrast contrast = {{320, 500}, {320, 1000}};
    assert_true(contrast_stands_out(&contrast, 100, (double[]){1, 1}));
    assert_false(contrast_stands_out(&contrast, 100, (double[]){1.0 / 64, 1}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_missing_field_and_a_build_come_in_order),
        ARENA_TEST(an_amount_that_grows_with_time_comes_later),
        ARENA_TEST(noise_gives_no_findings),
        ARENA_TEST(without_a_baseline_it_lists_what_is_uniform),
        ARENA_TEST(too_few_letters_are_told_apart_from_nothing_to_find),
        ARENA_TEST(each_fact_about_a_body_is_one_finding),
        ARENA_TEST(any_header_can_be_pasted_into_a_query),
        ARENA_TEST(what_restates_the_failure_or_the_query_is_no_finding),
        ARENA_TEST(consumer_partition_and_time_are_compared),
        ARENA_TEST(an_undecoded_body_lacks_no_field),
        ARENA_TEST(names_that_never_repeat_crowd_nothing_out),
        cmocka_unit_test(letters_of_a_few_blocks_count_for_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
