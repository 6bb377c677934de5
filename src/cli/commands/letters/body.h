/* cli/commands/letters/body.h: a body as a person reads it. */
#pragma once
#include "cli/terminal/output.h"

/* Indented JSON, or text, or else a hex dump. Of a long body, says how much it left out. */
void body_print(Output *out, Bytes body);
/* Each line of the text, indented. */
void body_print_text(Output *out, Bytes text);
