/* cli/commands/letters/totals.c: `dlo totals`. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "dlo/v1/totals_service.pb-c.h"

enum {
    LIMIT_MAX = 100000
};

typedef struct {
    Cli *cli;
    ListTotalsRequest request;
    Listing listing;
    Column columns[5];
    Table *table; /* NULL for JSON. */
    TotalsSummary *summary;
} TotalsRun;

static void open_table(TotalsRun *run)
{
    Column *column = run->columns;
    if (*run->request.by)
        *column++ = (Column){.title = text_line(run->cli->arena, bytes_of_string(run->request.by)),
                             .shrinks = true};
    *column++ = (Column){.title = "COUNT", .is_number = true};
    if (*run->request.sum) {
        *column++ = (Column){.title = "SUM", .is_number = true};
        *column++ = (Column){.title = "NOT IN SUM", .is_number = true};
    }
    run->table = table_new(run->cli->out, run->columns);
}

static const char *group_name(const TotalGroup *group)
{
    return group->missing     ? "(missing)"
           : group->undecoded ? "(undecoded)"
           : group->other     ? "(other)"
           : *group->value    ? group->value
                              : "(empty)";
}

static void add_row(TotalsRun *run, Arena *arena, const char *name, const TotalGroup *group)
{
    const char *cells[G_N_ELEMENTS(run->columns)];
    size_t count = 0;
    if (*run->request.by)
        cells[count++] = name;
    cells[count++] = text_count(arena, group->count);
    if (*run->request.sum) {
        cells[count++] = group->sum_value_case ? group->sum : "";
        cells[count++] = text_count(arena, group->count - group->summed_count);
    }
    table_add(run->table, cells, count);
}

static bool fetch_groups(TotalsRun *run, Error *err)
{
    Cli *cli = run->cli;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Counting", 0);
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        ListTotalsResponse *page;
        run->request.page_size = listing_page_size(&run->listing);
        run->request.page_token = run->listing.token;
        if (!client_call(cli, &totals_service__descriptor, "ListTotals", &run->request, arena,
                         &page, err))
            return progress_fail(progress, err, "run this again for the totals");
        if (page->counted_so_far > 0)
            progress_set(progress, "Counting", page->counted_so_far, 0);
        if (page->n_groups > 0)
            output_clear_status(cli->messages);
        for (size_t i = 0; i < page->n_groups; i++) {
            if (run->table)
                add_row(run, arena, group_name(page->groups[i]), page->groups[i]);
            else
                output_json(cli->out, page->groups[i]);
        }
        if (page->summary && !run->summary)
            run->summary = proto_copy(cli->arena, page->summary);
        listing_add_months(cli, &run->listing, page->archived_months, page->n_archived_months);
        more = listing_continue(cli, &run->listing, page->next_page_token);
        run->listing.shown += page->n_groups;
        if (!output_flush(cli->out, err))
            return false;
    }
    return (run->summary && run->summary->all) ||
           error_set(err, ERROR_CORRUPT, "the server's answer has no summary");
}

static const char *search_command_for(Arena *arena, const char *query)
{
    g_autofree char *quoted = g_shell_quote(query);
    return *query
               ? arena_printf(arena, ": dlo search %s", text_line(arena, bytes_of_string(quoted)))
               : "";
}

static void tell_of_amounts(const TotalsRun *run)
{
    Arena *arena = run->cli->arena;
    const TotalsSummary *summary = run->summary;
    const struct {
        uint64_t count;
        const char *why;
        const char *query;
    } kinds[] = {
        {summary->all->sum_missing_count, "without the field", summary->sum_missing_query},
        {summary->all->sum_not_number_count, "with no number there", summary->sum_not_number_query},
        {summary->all->sum_out_of_range_count, "with over 100 digits before or after the point",
         summary->sum_out_of_range_query},
        {summary->all->sum_undecoded_count, "that dlo could not decode",
         summary->sum_undecoded_query},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].count > 0)
            output_warning(run->cli->messages, "the sum leaves out %s %s%s",
                           text_plural(arena, kinds[i].count, "letter"), kinds[i].why,
                           search_command_for(arena, kinds[i].query));
}

static void tell_of_duplicates(const TotalsRun *run)
{
    Arena *arena = run->cli->arena;
    Output *messages = run->cli->messages;
    const TotalsSummary *summary = run->summary;
    if (summary->all->folded_count > 0)
        output_line(messages,
                    "A message that died again counts once, as its latest matching letter. Earlier "
                    "letters folded: %s%s. --every-letter counts them too.",
                    text_count(arena, summary->all->folded_count),
                    summary->folded_open_count > 0
                        ? arena_printf(arena, " (%s still open)",
                                       text_count(arena, summary->folded_open_count))
                        : "");
    if (summary->unlinked_count > 0)
        output_warning(messages,
                       "up to %s may count twice: a letter between two deaths is no longer in the "
                       "store",
                       text_plural(arena, summary->unlinked_count, "message"));
    if (summary->all->doubtful_count > 0)
        output_warning(messages, "the totals include %s%s, which may be %s; is:doubtful finds %s",
                       text_plural(arena, summary->all->doubtful_count, "doubtful letter"),
                       *summary->doubtful_sum
                           ? arena_printf(arena, " with a sum of %s", summary->doubtful_sum)
                           : "",
                       summary->all->doubtful_count == 1 ? "a duplicate or a dead copy"
                                                         : "duplicates or dead copies",
                       summary->all->doubtful_count == 1 ? "it" : "them");
}

static void finish_table(TotalsRun *run)
{
    Cli *cli = run->cli;
    if (*run->request.by && run->listing.shown > 1)
        add_row(run, cli->arena, "(all)", run->summary->all);
    if (run->listing.shown > 0)
        table_flush(run->table);
    if (run->summary->all->count == 0)
        output_line(cli->messages, *cli->query ? "No letter matches: %s" : "No letters yet.%s",
                    cli->query);
}

static bool run_totals(Cli *cli, Error *err)
{
    TotalsRun run = {.cli = cli, .request = LIST_TOTALS_REQUEST__INIT, .listing.token = ""};
    uint64_t limit = 0;
    if (!flag_number(cli, "limit", LIMIT_MAX, &limit, err))
        return false;
    run.request.query = cli->query;
    run.request.by = flag_text_or(cli, "by", "");
    run.request.sum = flag_text_or(cli, "sum", "");
    run.request.every_letter = flag_is_set(cli, "every-letter");
    run.request.limit = (uint32_t)limit;
    if (!cli->json)
        open_table(&run);
    g_autoptr(Table) table = run.table;
    if (!fetch_groups(&run, err))
        return false;
    if (table)
        finish_table(&run);
    if (!output_flush(cli->out, err))
        return false;
    tell_of_duplicates(&run);
    tell_of_amounts(&run);
    run.listing.unknown_count = run.summary->unknown_count;
    listing_finish(cli, &run.listing);
    return !run.summary->has_too_many_values ||
           error_set(err, ERROR_TOO_LARGE,
                     "--by found more than %s values, so those of the older letters are all in the "
                     "group \"other\". Narrow the query, or use dlo export --format csv",
                     text_count(cli->arena, LIMIT_MAX));
}

const Command totals_command = {
    .name = "totals",
    .operands = "[QUERY]",
    .summary = "Count letters and add up their amounts, exactly",
    .description = "A message that died several times counts once, as the latest of its letters\n"
                   "that match. Letters with no number in the field are counted, and named apart.",
    .examples = "dlo totals queue:payments state:open --by body./currency --sum body./amount\n"
                "dlo totals since:7d --by day",
    .flags =
        (const Flag[]){
            {.name = "by",
             .value = "FIELD",
             .help = "Group by a field, or by broker, queue, consumer, cause, state, reason, hour "
                     "or day"},
            {.name = "sum", .value = "FIELD", .help = "Add up header.X, label.X, key.X or body./P"},
            {.name = "every-letter", .help = "Count each death of a message"},
            {.name = "limit",
             .value = "N",
             .help = "List N values, and the rest as one; default and at most 100000"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_totals,
};
