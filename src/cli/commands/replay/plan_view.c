/* cli/commands/replay/plan_view.c: the counts, the repair, the pace, and last the warnings. */
#include "cli/commands/replay/plan_view.h"

#include "cli/terminal/table.h"
#include "job/pace.h"

enum {
    ROWS_SHOWN_MAX = 20
};

static const char *one_line(Arena *arena, const char *text)
{
    return text_line(arena, bytes_of_string(text));
}

const char *pace_describe(Arena *arena, const Pace *pace)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (pace->rate > 0)
        g_string_append_printf(text, "%.10g a second", pace->rate);
    else
        g_string_append(text, "no rate limit");
    if (pace->canary > 0)
        g_string_append_printf(text, ", a canary of %s watched for %s",
                               text_count(arena, pace->canary),
                               duration_format(arena, span_us(pace->watch)));
    if (pace->max_depth > 0)
        g_string_append_printf(text, ", to a depth of %s", text_count(arena, pace->max_depth));
    if (pace->max_deaths < 100)
        g_string_append_printf(text, ", pausing if over %g%% die again", pace->max_deaths);
    return arena_strdup(arena, text->str);
}

const char *order_describe(Arena *arena, const char *by, const char *per)
{
    return *by ? arena_printf(arena, "by %s%s%s", by, *per ? ", within each " : "", per) : "";
}

static void end_table(Cli *cli, Table *table, size_t rows)
{
    table_flush(table);
    if (rows > ROWS_SHOWN_MAX)
        output_line(cli->out, "and %zu more; --json lists them", rows - ROWS_SHOWN_MAX);
    output_newline(cli->out);
}

static void print_targets_and_causes(Cli *cli, const Plan *plan)
{
    static const Column target_columns[] = {
        {.title = "LETTERS", .is_number = true}, {.title = "BROKER"}, {.title = "TARGET"}, {0}};
    static const Column cause_columns[] = {{.title = "LETTERS", .is_number = true},
                                           {.title = "CAUSE"},
                                           {.title = "TITLE", .shrinks = true},
                                           {0}};
    g_autoptr(Table) targets = table_new(cli->out, target_columns);
    for (size_t i = 0; i < MIN(plan->n_targets, ROWS_SHOWN_MAX); i++)
        TABLE_ADD(targets,
                  text_count(cli->arena, plan->targets[i]->count - plan->targets[i]->skip_count),
                  plan->targets[i]->broker, plan->targets[i]->queue);
    end_table(cli, targets, plan->n_targets);
    g_autoptr(Table) causes = table_new(cli->out, cause_columns);
    for (size_t i = 0; i < MIN(plan->n_causes, ROWS_SHOWN_MAX); i++)
        TABLE_ADD(causes,
                  text_count(cli->arena, plan->causes[i]->count - plan->causes[i]->skip_count),
                  plan->causes[i]->id, plan->causes[i]->title);
    end_table(cli, causes, plan->n_causes);
}

static void print_redirects(Cli *cli, const Plan *plan)
{
    static const Column columns[] = {{.title = "LETTERS", .is_number = true},
                                     {.title = "REDIRECTED TO"},
                                     {.title = "BY THE REDIRECT FOR"},
                                     {0}};
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0; i < MIN(plan->n_redirects, ROWS_SHOWN_MAX); i++) {
        const AppliedRedirect *redirect = plan->redirects[i];
        TABLE_ADD(table, text_count(cli->arena, redirect->count),
                  *redirect->broker
                      ? arena_printf(cli->arena, "%s on %s", redirect->to, redirect->broker)
                      : redirect->to,
                  redirect->match);
    }
    end_table(cli, table, plan->n_redirects);
}

static void print_omissions(Cli *cli, const Plan *plan)
{
    static const Column columns[] = {
        {.title = "LETTERS", .is_number = true}, {.title = "LEFT OUT"}, {0}};
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0; i < plan->n_omissions; i++)
        TABLE_ADD(table, text_count(cli->arena, plan->omissions[i]->count),
                  plan->omissions[i]->text);
    end_table(cli, table, plan->n_omissions);
}

static void print_held_back(Cli *cli, const Plan *plan)
{
    static const Column columns[] = {{.title = "HELD BACK"}, {.title = "BEHIND"}, {0}};
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0; i < MIN(plan->n_held_back, ROWS_SHOWN_MAX); i++)
        TABLE_ADD(table, plan->held_back[i]->letter_id, plan->held_back[i]->behind_id);
    table_flush(table);
    if (plan->held_back_count > ROWS_SHOWN_MAX)
        output_line(cli->out, "and %s more; --json lists up to 1,000, and the job lists all",
                    text_count(cli->arena, plan->held_back_count - ROWS_SHOWN_MAX));
    output_newline(cli->out);
}

static void print_sample(Cli *cli, const RepairSample *sample)
{
    output_styled(cli->out, STYLE_DIM, "%s\n", sample->letter_id);
    if (*sample->problem)
        output_line(cli->out, "  skipped: %s", one_line(cli->arena, sample->problem));
    else if (sample->n_diff == 0)
        output_line(cli->out, "  no change");
    for (size_t i = 0; i < sample->n_diff; i++) {
        const char *line = sample->diff[i];
        Style style = line[0] == '+' ? STYLE_GREEN : STYLE_RED;
        output_styled(cli->out, line[0] == ' ' ? STYLE_DIM : style, "  %s\n",
                      one_line(cli->arena, line));
    }
}

static void print_repair(Cli *cli, const RepairPreview *preview)
{
    Arena *arena = cli->arena;
    bool has_fixer = flag_is_set(cli, "fixer");
    if (!has_fixer || flag_is_set(cli, "patch"))
        output_line(cli->out, "Bodies: %s changed, %s the same",
                    text_count(arena, preview->changed), text_count(arena, preview->unchanged));
    if (preview->declined > 0)
        output_line(cli->out, "Skipped, as the patch's test fails: %s",
                    text_count(arena, preview->declined));
    if (preview->unrepairable > 0)
        output_line(cli->out, "Skipped, as the body cannot be parsed or patched: %s",
                    text_count(arena, preview->unrepairable));
    if (has_fixer)
        output_line(cli->out,
                    "The fixer has seen only these samples; it sees the rest as they go.");
    for (size_t i = 0; i < preview->n_samples; i++)
        print_sample(cli, preview->samples[i]);
    output_newline(cli->out);
}

static void print_timing(Cli *cli, const Plan *plan)
{
    Arena *arena = cli->arena;
    if (flag_is_set(cli, "order-by"))
        output_line(cli->out, "Order: %s",
                    one_line(arena, order_describe(arena, flag_text(cli, "order-by"),
                                                   flag_text_or(cli, "per", ""))));
    output_line(cli->out, "Pace: %s", pace_describe(arena, plan->pace));
    if (plan->start_time)
        output_line(cli->out, "Starts: %s", text_time(arena, plan->start_time));
    output_line(cli->out, "Takes: about %s",
                duration_format(arena, MAX(span_us(plan->estimate), SECOND_US)));
}

static void print_for_people(Cli *cli, const Plan *plan)
{
    const char *verb = flag_is_set(cli, "return") ? "return"
                       : flag_is_set(cli, "copy") ? "copy"
                                                  : "replay";
    if (plan->total == 0) {
        output_line(cli->out, "No letter to %s.\n", verb);
    } else {
        output_styled(cli->out, STYLE_BOLD, "%s to %s%s%s\n\n",
                      text_plural(cli->arena, plan->total - plan->skip_count, "letter"), verb,
                      plan->skip_count > 0
                          ? arena_printf(cli->arena, ", and %s that the job will skip",
                                         text_count(cli->arena, plan->skip_count))
                          : "",
                      plan->limited ? ", which is the limit; more may match" : "");
        print_targets_and_causes(cli, plan);
    }
    if (plan->n_redirects > 0)
        print_redirects(cli, plan);
    if (plan->n_omissions > 0)
        print_omissions(cli, plan);
    if (plan->n_held_back > 0)
        print_held_back(cli, plan);
    if (plan->total > 0 && plan->repair)
        print_repair(cli, plan->repair);
    if (plan->total > 0)
        print_timing(cli, plan);
}

void plan_print(Cli *cli, const Plan *plan)
{
    if (cli->json)
        output_json(cli->out, plan);
    else
        print_for_people(cli, plan);
    Error told_later;
    if (!output_flush(cli->out, &told_later))
        return;
    for (size_t i = 0; i < plan->n_warnings; i++)
        output_warning(cli->messages, "%s", one_line(cli->arena, plan->warnings[i]->text));
}
