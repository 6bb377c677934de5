/* letter/cause/exception.h: one exception, as a trace or a failure's text spells it. */
#pragma once
#include "letter/cause/trace/frame.h"

/* Every text points into the failure, and may be empty. */
typedef struct {
    Bytes type;
    Bytes code; /* As in "SocketException (111)" and "TypeError [ERR_INVALID_URL]". */
    Bytes text;
    Frame frame; /* The innermost frame of the application. */
} Exception;

/* Splits "Type: text". False, leaving `out` alone, when it does not start like that. */
bool exception_parse(Bytes heading, Exception *out);
/* The same for a language whose types have that punctuation. Without a type, all is text. */
Exception exception_parse_any(Bytes heading, const char *punctuation);
/* Whether the name alone says that it is an exception's. */
bool exception_type_is_evident(Bytes type);
/* Whether that type only carries another exception, and says nothing about the bug. */
bool exception_type_is_wrapper(Bytes type);
/* Follows the chain that is written inside the text, as in "wrapper; nested exception is ...". */
void exception_unwrap(Exception *exception);
