/* letter/cause/title.h: the name of a cause, which may be shown to anyone. */
#pragma once
#include "letter/letter.h"

/* Whether a reporter's text has the shape of a type or of a code, and so is no personal data. */
bool title_admits_type(Bytes type);
bool title_admits_code(Bytes code);
/* From the cause's type, code, frame and reason, such as "GatewayException 402 in Orders.pay". */
char *title_of(Arena *arena, const Cause *cause);
