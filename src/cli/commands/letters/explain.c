/* cli/commands/letters/explain.c: `dlo explain`. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/table.h"
#include "dlo/v1/explain_service.pb-c.h"

enum {
    BAR_COLUMNS = 10,
    LIMIT_MAX = 1000,
};

/* 0% and 100% are kept for none and for all. */
static const char *share_text(Arena *arena, double share)
{
    int percent = CLAMP((int)(100 * share + 0.5), share > 0, 99 + (share >= 1));
    char bar[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < (percent * BAR_COLUMNS + 50) / 100 ? '#' : '-';
    return arena_printf(arena, "%3d%% %s", percent, bar);
}

static const char *claim_text(Arena *arena, const ExplainFinding *finding)
{
    const char *field = finding->field;
    const char *value = finding->value;
    switch (finding->kind) {
    case FINDING_KIND__FINDING_KIND_MISSING:
        return arena_printf(arena, "%s is missing", field);
    case FINDING_KIND__FINDING_KIND_PRESENT:
        return arena_printf(arena, "%s is present", field);
    case FINDING_KIND__FINDING_KIND_TYPE:
        return arena_printf(arena, "%s is %s %s", field,
                            *value == 'a' || *value == 'o' ? "an" : "a", value);
    default:
        return arena_printf(arena, "%s is %s", field, *value ? value : "empty");
    }
}

/* A term is never cut, since it is there to be pasted. */
static void print_findings(Cli *cli, const ExplainLettersResponse *answer)
{
    Arena *arena = cli->arena;
    const Column compared[] = {{.title = "THESE"},
                               {.title = "OTHERS"},
                               {.title = "FINDING", .shrinks = true},
                               {.title = "ADD TO THE QUERY"},
                               {0}};
    const Column uniform[] = {compared[0], compared[2], compared[3], {0}};
    bool is_compared = answer->outcome == EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_FOUND;
    g_autoptr(Table) table = table_new(cli->out, is_compared ? compared : uniform);
    for (size_t i = 0; i < answer->n_findings; i++) {
        const ExplainFinding *finding = answer->findings[i];
        const char *share = share_text(arena, finding->share);
        if (is_compared)
            TABLE_ADD(table, share, share_text(arena, finding->baseline_share),
                      claim_text(arena, finding), finding->term);
        else
            TABLE_ADD(table, share, claim_text(arena, finding), finding->term);
        table_style(table, 0, STYLE_YELLOW);
        table_style(table, is_compared ? 2 : 1, STYLE_BOLD);
    }
    table_flush(table);
}

static const char *letters_text(Arena *arena, const ExplainedLetters *side, const char *noun)
{
    if (!side->sampled)
        return text_plural(arena, side->read_count, noun);
    uint64_t unit = 1;
    while (side->total_count / unit >= 100)
        unit *= 10;
    uint64_t about = MAX((side->total_count + unit / 2) / unit * unit, side->read_count);
    return arena_printf(arena, "a random sample of %s of about %s",
                        text_count(arena, side->read_count), text_plural(arena, about, noun));
}

static void tell_no_baseline(Cli *cli, const ExplainLettersResponse *answer)
{
    const char *where =
        *flag_text_or(cli, "baseline", "") ? "that match --baseline" : "from the same origins";
    output_line(cli->messages, "No baseline: dlo found %s other letters %s%s.",
                answer->baseline->read_count > 0 ? "too few" : "no", where,
                answer->baseline->sampled ? " in its sample" : "");
    output_line(cli->messages, "%s uniform in %s. Name letters to compare with in --baseline.",
                answer->n_findings > 0 ? "This is what is" : "Nothing is",
                letters_text(cli->arena, answer->selection, "letter"));
}

static void tell_outcome(Cli *cli, const ExplainLettersResponse *answer)
{
    Output *messages = cli->messages;
    switch (answer->outcome) {
    case EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_LETTERS:
        if (answer->selection->sampled)
            output_line(messages, "No letter in a random sample matches, but others may. Add a "
                                  "queue, a cause or a time to the query.");
        else
            output_line(messages, *cli->query ? "No letter matches: %s" : "No letters yet.%s",
                        cli->query);
        return;
    case EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_NO_BASELINE:
        tell_no_baseline(cli, answer);
        return;
    default:
        output_line(messages, "Compared %s with %s.",
                    letters_text(cli->arena, answer->selection, "letter"),
                    letters_text(cli->arena, answer->baseline, "other letter"));
    }
    if (answer->outcome == EXPLAIN_OUTCOME__EXPLAIN_OUTCOME_TOO_FEW_LETTERS)
        output_line(messages,
                    "Nothing found: it takes three letters to tell a pattern from chance.");
    else if (answer->n_findings == 0)
        output_line(messages, "Nothing found: nothing sets these letters apart from the others.");
}

static void tell_what_is_left_out(Cli *cli, const ExplainLettersResponse *answer)
{
    Arena *arena = cli->arena;
    uint64_t undecoded = answer->selection->undecoded_count + answer->baseline->undecoded_count;
    if (answer->left_out_count > 0)
        output_line(cli->messages, "Left out %s; raise --limit for more.",
                    text_plural(arena, answer->left_out_count, "weaker finding"));
    if (undecoded > 0)
        output_warning(cli->messages,
                       "the shares of body fields leave out %s that dlo could not decode",
                       text_plural(arena, undecoded, "letter"));
    if (answer->has_more_fields)
        output_warning(cli->messages, "the letters have too many fields, so not all were compared");
    /* A letter that may or may not match the query is unknown to both sides. */
    Listing listing = {.unknown_count =
                           MAX(answer->selection->unknown_count, answer->baseline->unknown_count)};
    listing_add_months(cli, &listing, answer->archived_months, answer->n_archived_months);
    listing_finish(cli, &listing);
}

static bool run_explain(Cli *cli, Error *err)
{
    uint64_t limit = 0;
    if (!flag_number(cli, "limit", LIMIT_MAX, &limit, err))
        return false;
    ExplainLettersRequest request = EXPLAIN_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.baseline = flag_text_or(cli, "baseline", "");
    request.limit = limit == 0 && flag_is_set(cli, "limit") ? LIMIT_MAX : (uint32_t)limit;
    ExplainLettersResponse *answer;
    if (!client_call(cli, &explain_service__descriptor, "ExplainLetters", &request, cli->arena,
                     &answer, err))
        return false;
    if (!answer->selection || !answer->baseline)
        return error_set(err, ERROR_INTERNAL, "the server did not say what it compared");
    tell_outcome(cli, answer);
    for (size_t i = 0; cli->json && i < answer->n_findings; i++)
        output_json(cli->out, answer->findings[i]);
    if (!cli->json)
        print_findings(cli, answer);
    if (!output_flush(cli->out, err))
        return false;
    tell_what_is_left_out(cli, answer);
    return true;
}

const Command explain_command = {
    .name = "explain",
    .operands = "[QUERY]",
    .summary = "Show what letters share that others do not",
    .description =
        "Compares headers, labels, keys, body fields, consumer, partition and time with\n"
        "those of the same origins' other letters. The strongest finding comes first.\n"
        "Of many letters it reads a random sample, and says so.",
    .examples = "dlo explain cause:5f1c09e2a7b3d648\n"
                "dlo explain queue:payments since:1h --baseline 'queue:payments until:1d'",
    .flags =
        (const Flag[]){
            {.name = "baseline", .value = "QUERY", .help = "Compare with these letters instead"},
            {.name = "limit", .value = "N", .help = "List at most N findings; default 20"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_explain,
};
