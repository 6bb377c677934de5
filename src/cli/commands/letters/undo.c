/* cli/commands/letters/undo.c: `dlo undo`: count, show, ask, and take one discard back. */
#include "cli/commands/letters/change.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"

/* What all pages of one pass answered. */
typedef struct {
    ChangeSum sum;
    const AuditEntry *discard;
} Pass;

/* `expected` is 0 for a dry run. */
static bool run_pass(Cli *cli, uint64_t expected, Pass *pass, Error *err)
{
    UndoDiscardRequest request = UNDO_DISCARD_REQUEST__INIT;
    request.discard_id = cli->operands.items[0];
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = expected == 0;
    g_autoptr(Progress) progress =
        request.dry_run ? progress_start(cli, PROGRESS_READS, "Counting", 0)
                        : progress_start(cli, PROGRESS_CHANGES, "Reopening", expected);
    *pass = (Pass){0};
    do {
        UndoDiscardResponse *page = NULL;
        if (!letters_call(cli, "UndoDiscard", &request, cli->arena, &page, err))
            return progress_fail(progress, err, "%s",
                                 request.dry_run
                                     ? "they were only counted, so run this again to start over"
                                     : "run this again for the rest");
        ReopenLettersResponse shared = REOPEN_LETTERS_RESPONSE__INIT;
        shared.count = page->count;
        shared.passed_over = page->passed_over;
        shared.n_passed_over = page->n_passed_over;
        change_sum_add(cli, &pass->sum, &shared);
        pass->discard = page->discard;
        progress_add(progress, page->count);
        request.page_token = page->next_page_token;
    } while (*request.page_token != '\0');
    return true;
}

static bool ask(Cli *cli, const Pass *pass, Error *err)
{
    Arena *arena = cli->arena;
    const AuditEntry *discard = pass->discard;
    output_line(cli->messages, "%s discarded %s at %s: %s",
                text_line(arena, bytes_of_string(discard->actor)),
                text_plural(arena, discard->count, "letter"), text_time(arena, discard->time),
                text_line(arena, bytes_of_string(discard->query)));
    if (!flag_is_set(cli, "yes"))
        change_print_passed_over(cli, &pass->sum);
    return input_confirm(
        cli, arena_printf(arena, "Reopen %s?", text_plural(arena, pass->sum.count, "letter")), err);
}

static bool run_undo(Cli *cli, Error *err)
{
    Pass pass;
    if (!run_pass(cli, 0, &pass, err))
        return false;
    uint64_t expected = pass.sum.count;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    if (expected > 0 && !is_dry_run) {
        if (!ask(cli, &pass, err) || !run_pass(cli, expected, &pass, err))
            return false;
        if (pass.sum.count != expected)
            output_warning(cli->messages, "some letters changed state after they were counted");
    }
    if (cli->json)
        change_print_json(cli, &pass.sum, is_dry_run, "");
    else
        output_line(cli->out, "%s %s.", is_dry_run ? "Would reopen" : "Reopened",
                    text_plural(cli->arena, pass.sum.count, "letter"));
    change_print_passed_over(cli, &pass.sum);
    return true;
}

const Command undo_command = {
    .name = "undo",
    .operands = "ID",
    .summary = "Open the letters of one discard again",
    .description = "`dlo discard` prints the ID, and `dlo audit --action discard` lists them.\n"
                   "It counts the letters and asks. It passes over those that were reopened,\n"
                   "replayed, confirmed or discarded again since.",
    .examples = "dlo undo 019a4913-2f80-7b11-8052-0d7e4a9b6f13 --note \"wrong queue\"",
    .flags =
        (const Flag[]){
            {.name = "dry-run", .help = "Only count"},
            {0},
        },
    .traits = COMMAND_NOTE | COMMAND_ASKS,
    .run = run_undo,
};
