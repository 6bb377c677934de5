/* cli/terminal/progress.c: when progress shows, and what a stop says. */
#include "cli/terminal/progress.h"

#include "cli/terminal/interrupt.h"

#include <stdarg.h>

#define QUIET_US SECOND_US
#define TERMINAL_INTERVAL_US (100 * MILLISECOND_US)
#define PIPE_INTERVAL_US (10 * SECOND_US)

struct Progress {
    Cli *cli;
    ProgressKind kind;
    const char *doing;
    const char *noun;
    uint64_t done;
    uint64_t total;
    int64_t start_us;
    int64_t show_at_us;
    bool said_stopping;
    bool may_have_done_more;
};

Progress *progress_start(Cli *cli, ProgressKind kind, const char *doing, uint64_t total)
{
    g_assert(!cli->progress);
    int64_t now_us = clock_steady_us();
    cli->progress = ARENA_NEW(cli->arena, Progress, 1);
    *cli->progress = (Progress){.cli = cli,
                                .kind = kind,
                                .doing = doing,
                                .noun = "letter",
                                .total = total,
                                .start_us = now_us,
                                .show_at_us = now_us + QUIET_US};
    interrupt_catch(kind == PROGRESS_READS);
    return cli->progress;
}

void progress_end(Progress *progress)
{
    if (!progress)
        return;
    interrupt_release();
    output_clear_status(progress->cli->messages);
    progress->cli->progress = NULL;
}

/* "3,000 of 400,000 letters", or "3,000 letters". */
static const char *amount_text(const Progress *progress, Arena *arena)
{
    if (progress->total == 0 || progress->done > progress->total)
        return text_plural(arena, progress->done, progress->noun);
    return arena_printf(arena, "%s of %s", text_count(arena, progress->done),
                        text_plural(arena, progress->total, progress->noun));
}

static void show_when_due(Progress *progress)
{
    Output *messages = progress->cli->messages;
    int64_t now_us = clock_steady_us();
    if (now_us < progress->show_at_us)
        return;
    progress->show_at_us =
        now_us + (messages->is_terminal ? TERMINAL_INTERVAL_US : PIPE_INTERVAL_US);
    g_autoptr(Arena) arena = arena_new();
    const char *elapsed =
        duration_format(arena, (now_us - progress->start_us) / SECOND_US * SECOND_US);
    const char *line = progress->done == 0 && progress->total == 0
                           ? arena_printf(arena, "%s (%s)", progress->doing, elapsed)
                           : arena_printf(arena, "%s: %s so far (%s)", progress->doing,
                                          amount_text(progress, arena), elapsed);
    if (!messages->is_terminal)
        output_line(messages, "%s", line);
    else if (progress->total == 0)
        output_status(messages, "%s", line);
    else
        output_progress(messages, progress->done, progress->total,
                        arena_printf(arena, "%s (%s)", progress->doing, elapsed));
}

void progress_set_noun(Progress *progress, const char *noun)
{
    progress->noun = noun;
}

void progress_add(Progress *progress, uint64_t count)
{
    progress->done += count;
    show_when_due(progress);
}

void progress_set(Progress *progress, const char *doing, uint64_t done, uint64_t total)
{
    progress->doing = doing;
    progress->done = done;
    progress->total = total;
    show_when_due(progress);
}

bool progress_check(Error *err)
{
    return interrupt_count() == 0 || error_set(err, ERROR_CANCELLED, "interrupted");
}

bool progress_fail(const Progress *progress, Error *err, const char *advice_format, ...)
{
    va_list arguments;
    va_start(arguments, advice_format);
    g_autofree char *advice = g_strdup_vprintf(advice_format, arguments);
    va_end(arguments);
    /* A refusal that came before any work, such as of a bad query, speaks for itself. */
    if (progress->done == 0 && !progress->may_have_done_more && interrupt_count() == 0)
        return false;
    g_autoptr(Arena) arena = arena_new();
    return error_set(err, err->code, "%s\nStopped after %s%s; %s.",
                     arena_strdup(arena, err->message), amount_text(progress, arena),
                     progress->may_have_done_more ? ", and perhaps more" : "", advice);
}

bool progress_keeps_waiting(Progress *progress)
{
    unsigned interrupts = interrupt_count();
    if (interrupts > (progress->kind == PROGRESS_CHANGES ? 1 : 0))
        return false;
    if (interrupts > 0 && !progress->said_stopping) {
        output_line(
            progress->cli->messages,
            "Stopping once the server has finished this batch. Ctrl-C again stops at once.");
        progress->said_stopping = true;
    }
    show_when_due(progress);
    return true;
}

void progress_note_unfinished_call(Progress *progress)
{
    progress->may_have_done_more = progress->kind == PROGRESS_CHANGES;
}

bool progress_abandoned(const Progress *progress, Error *err)
{
    if (progress->kind == PROGRESS_READS)
        return progress_check(err);
    return error_set(err, ERROR_IN_DOUBT,
                     "interrupted before the server answered; it may still finish that batch");
}
