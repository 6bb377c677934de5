/* cli/commands/table.c: the table. Each command is defined beside the code that runs it. */
#include "cli/commands/table.h"

#include <string.h>

extern const Command causes_command;
extern const Command causes_note_command;
extern const Command causes_mute_command;
extern const Command causes_unmute_command;
extern const Command causes_regroup_command;
extern const Command explain_command;
extern const Command peek_command;
extern const Command search_command;
extern const Command show_command;
extern const Command totals_command;
extern const Command replay_command;
extern const Command jobs_command;
extern const Command jobs_show_command;
extern const Command jobs_wait_command;
extern const Command jobs_pause_command;
extern const Command jobs_resume_command;
extern const Command jobs_cancel_command;
extern const Command jobs_rate_command;
extern const Command jobs_approve_command;
extern const Command jobs_reject_command;
extern const Command confirm_command;
extern const Command discard_command;
extern const Command undo_command;
extern const Command reopen_command;
extern const Command rules_command;
extern const Command rules_test_command;
extern const Command dialects_test_command;
extern const Command audit_command;
extern const Command report_command;
extern const Command archive_run_command;
extern const Command archive_list_command;
extern const Command archive_verify_command;
extern const Command archive_search_command;
extern const Command archive_restore_command;
extern const Command export_command;
extern const Command import_command;
extern const Command erase_command;
extern const Command serve_command;
extern const Command migrate_command;
extern const Command status_command;
extern const Command doctor_command;
extern const Command token_command;
extern const Command login_command;
extern const Command logout_command;
extern const Command version_command;
extern const Command completion_command;
extern const Command manual_command;
extern const Command help_command;

// clang-format off
const Command *const cli_commands[] = {
    &causes_command,
    &causes_note_command,
    &causes_mute_command,
    &causes_unmute_command,
    &causes_regroup_command,
    &explain_command,
    &peek_command,
    &search_command,
    &show_command,
    &totals_command,
    &replay_command,
    &jobs_command,
    &jobs_show_command,
    &jobs_wait_command,
    &jobs_pause_command,
    &jobs_resume_command,
    &jobs_cancel_command,
    &jobs_rate_command,
    &jobs_approve_command,
    &jobs_reject_command,
    &confirm_command,
    &discard_command,
    &undo_command,
    &reopen_command,
    &rules_command,
    &rules_test_command,
    &dialects_test_command,
    &audit_command,
    &report_command,
    &archive_run_command,
    &archive_list_command,
    &archive_verify_command,
    &archive_search_command,
    &archive_restore_command,
    &export_command,
    &import_command,
    &erase_command,
    &serve_command,
    &migrate_command,
    &status_command,
    &doctor_command,
    &token_command,
    &login_command,
    &logout_command,
    &version_command,
    &completion_command,
    &manual_command,
    &help_command,
    NULL,
};
// clang-format on

const Command *command_find(const char *name)
{
    for (const Command *const *command = cli_commands; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}

bool command_is_in(const Command *command, const char *group)
{
    return g_str_has_prefix(command->name, group) && command->name[strlen(group)] == ' ';
}
