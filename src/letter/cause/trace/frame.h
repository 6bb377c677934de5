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
    LANGUAGE_PHP,
    LANGUAGE_RUBY,
    LANGUAGE_ELIXIR,
    LANGUAGE_RUST,
    LANGUAGE_CLOJURE, /* As Clojure prints it. What the JVM prints is Java. */
} Language;

/* The texts point into the trace, and any may be empty. */
typedef struct {
    Language language; /* LANGUAGE_UNKNOWN: there is no frame. */
    Bytes function;
    Bytes file;
    /* Only where nothing else tells it from others in its file: for a method of a Clojure
     * multimethod, and for a Rust panic. */
    Bytes line;
    Bytes column;
} Frame;

/* For Java, .NET, Python, Go and Node. A Go frame takes two lines: it is found at the second, with
 * the first as `previous`. */
Frame frame_parse(Bytes line, Bytes previous);
/* The first of the lines that `parse` takes for a frame, and that is the application's. */
Frame frame_first_of_application(Bytes lines, Frame (*parse)(Bytes line));
/* False for the language's runtime, for libraries and for generated proxies. */
bool frame_is_application(const Frame *frame);
/* Without what changes from one build or run to the next. Bounded ASCII or UTF-8; "" for none. */
char *frame_name(Arena *arena, const Frame *frame);
