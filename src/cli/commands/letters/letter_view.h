/* cli/commands/letters/letter_view.h: all that is known of one letter, laid out for a person. */
#pragma once
#include "base/lists.h"
#include "cli/terminal/output.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

/* `is_withheld`: the caller may not see its content. */
void letter_print(Output *out, const GetLetterResponse *found, bool is_withheld);
/* Only what a dialect read of it, and the lines of a diff. */
void letter_print_reading(Output *out, const Letter *letter, TextList replay_diff);
