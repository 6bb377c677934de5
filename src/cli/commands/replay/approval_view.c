/* cli/commands/replay/approval_view.c: the reason, the sum, the repair in full, and the answer. */
#include "cli/commands/replay/approval_view.h"

static void add_repair(Table *table, Arena *arena, const Repair *repair)
{
    if (repair->body_value_case)
        TABLE_ADD(table, "New body", text_line(arena, repair->body));
    if (*repair->patch)
        TABLE_ADD(table, "Patch", text_line(arena, bytes_of_string(repair->patch)));
    for (size_t i = 0; i < repair->n_set_headers; i++)
        TABLE_ADD(table, i > 0 ? "" : "Sets",
                  arena_printf(arena, "%s: %s", repair->set_headers[i]->name,
                               repair->set_headers[i]->text));
}

static const char *inclusions_text(Arena *arena, const Job *job)
{
    const char *text = "";
    for (size_t i = 0; i < job->n_include; i++)
        text = arena_printf(arena, "%s%s%s", text, i > 0 ? ", " : "",
                            proto_enum_word(arena, &inclusion__descriptor, (int)job->include[i]));
    return g_strdelimit(arena_strdup(arena, text), "_", '-');
}

void approval_add_rows(Table *table, Arena *arena, const Job *job)
{
    const Approval *approval = job->approval;
    if (!approval)
        return;
    if (*approval->reason)
        TABLE_ADD(table, "Approval", arena_printf(arena, "needed, because %s", approval->reason));
    if (!g_str_equal(approval->planner, job->actor))
        TABLE_ADD(table, "Planned by", approval->planner);
    if (*approval->sum)
        TABLE_ADD(table, "Sum",
                  arena_printf(
                      arena, "%s of %s%s", approval->sum, approval->sum_field,
                      approval->unsummed_count == 0
                          ? ""
                          : arena_printf(arena, ", without %s whose amount is not known",
                                         text_plural(arena, approval->unsummed_count, "letter"))));
    if (job->n_include > 0)
        TABLE_ADD(table, "Includes", inclusions_text(arena, job));
    if (approval->repair)
        add_repair(table, arena, approval->repair);
    if (approval->state == APPROVAL_STATE__APPROVAL_STATE_WAITING)
        TABLE_ADD(table, "Expires", text_time(arena, approval->expire_time));
    if (approval->answer_time)
        TABLE_ADD(table,
                  approval->state == APPROVAL_STATE__APPROVAL_STATE_APPROVED ? "Approved"
                                                                             : "Rejected",
                  arena_printf(arena, "by %s, %s%s%s", approval->approver,
                               text_time(arena, approval->answer_time), *approval->note ? ": " : "",
                               approval->note));
}

void approval_tell_waiting(Cli *cli, const Job *job)
{
    output_line(cli->messages,
                "Nothing was %s yet: the job awaits approval.\n"
                "Ask another %s to run: dlo jobs approve %s\n"
                "To follow it: dlo jobs wait %s\nTo withdraw it: dlo jobs cancel %s",
                job->erasure ? "erased" : "sent", job->erasure ? "admin" : "operator", job->id,
                job->id, job->id);
}
