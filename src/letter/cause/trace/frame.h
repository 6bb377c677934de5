/* letter/cause/trace/frame.h: one line of a stack trace: whether it is a frame, whose, and its
 * name. */
#pragma once
#include "base/bytes.h"

typedef enum {
    LANGUAGE_UNKNOWN,
    LANGUAGE_JAVA,
    LANGUAGE_DOTNET,
    LANGUAGE_PYTHON,
    LANGUAGE_GO,
    LANGUAGE_NODE,
} Language;

/* Both texts point into the trace, and either may be empty. */
typedef struct {
    Language language; /* LANGUAGE_UNKNOWN: there is no frame. */
    Bytes function;
    Bytes file;
} Frame;

/* A Go frame takes two lines: it is found at the second, with the first as `previous`. */
Frame frame_parse(Bytes line, Bytes previous);
/* False for the language's runtime, for libraries and for generated proxies. */
bool frame_is_application(const Frame *frame);
/* Without what changes from one build or run to the next. Bounded ASCII or UTF-8; "" for none. */
char *frame_name(Arena *arena, const Frame *frame);
