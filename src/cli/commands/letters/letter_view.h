/* cli/commands/letters/letter_view.h: all that is known of one letter, laid out for a person. */
#pragma once
#include "cli/terminal/output.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

/* `is_withheld`: the caller may not see its content. */
void letter_print(Output *out, const GetLetterResponse *found, bool is_withheld);
