/* cli/terminal/progress.h: progress on stderr, and Ctrl-C, for work that may take long.
 *
 *     g_autoptr(Progress) progress = progress_start(cli, PROGRESS_CHANGES, "Discarding", total);
 *     do {
 *         if (!client_call(...))
 *             return progress_fail(progress, err, "run this again for the rest");
 *         progress_add(progress, page->count);
 *     } while (more);
 *
 * Nothing shows in the first second. Then a terminal gets a status line, and a pipe a line every
 * ten seconds. client_call keeps it moving during a slow call, and fails after Ctrl-C. */
#pragma once
#include "cli/command.h"

typedef enum {
    /* Ctrl-C abandons the call in flight. */
    PROGRESS_READS,
    /* Ctrl-C waits for the call in flight, so that the count is exact, and makes a blocked read of
     * stdin fail. A second Ctrl-C abandons the call, which then fails with ERROR_IN_DOUBT. */
    PROGRESS_CHANGES,
} ProgressKind;

/* One at a time; end it before asking a question. `doing` is such as "Counting", and must outlive
 * it. `total` is 0 when it is not known. */
Progress *progress_start(Cli *cli, ProgressKind kind, const char *doing, uint64_t total);
/* Wipes the status line. */
void progress_end(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_end)

/* What is counted, in the singular; "letter" unless this is called. */
void progress_set_noun(Progress *progress, const char *noun);
void progress_add(Progress *progress, uint64_t count);
void progress_set(Progress *progress, const char *doing, uint64_t done, uint64_t total);

/* False, with ERROR_CANCELLED, after Ctrl-C. For a loop that makes no call. */
MUST_USE bool progress_check(Error *err);
/* Adds to a failure, Ctrl-C included, how much was done, whether a call in flight may have done
 * more, and the advice on how to go on. Returns false. After Ctrl-C the exit status is 130. */
bool progress_fail(const Progress *progress, Error *err, const char *advice_format, ...)
    G_GNUC_PRINTF(3, 4);

/* For client_call, while it waits: shows progress, and says whether to go on waiting. */
bool progress_keeps_waiting(Progress *progress);
/* For client_call: a call failed, and may have done part of its work. */
void progress_note_unfinished_call(Progress *progress);
/* For client_call: the failure of a call that was abandoned. Returns false. */
bool progress_abandoned(const Progress *progress, Error *err);
