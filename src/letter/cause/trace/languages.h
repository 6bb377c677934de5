/* letter/cause/trace/languages.h: each language's part of reading a trace, for this folder. */
#pragma once
#include "letter/cause/trace/trace.h"

/* As frame_parse, for the languages below too, which is slower. */
Frame frame_parse_any(Bytes line, Bytes previous);

/* Each gives LANGUAGE_UNKNOWN for a line that is none of its frames. */
Frame php_frame(Bytes line);
Frame ruby_frame(Bytes line);
Frame elixir_frame(Bytes line);
Frame rust_frame(Bytes line);
Frame clojure_frame(Bytes line);

/* Each sets `root`, and `handled` if the language has one. `heading` is the start of `trace`, up to
 * its first frame. */
void python_read(Bytes trace, Bytes heading, StackTrace *out);
void php_read(Bytes trace, Bytes heading, StackTrace *out);
void ruby_read(Bytes trace, Bytes heading, StackTrace *out);
void elixir_read(Bytes trace, Bytes heading, StackTrace *out);
void rust_read(Bytes trace, Bytes heading, StackTrace *out);
void clojure_read(Bytes trace, Bytes heading, StackTrace *out);

/* ASCII letters, digits, dots, `punctuation` and anything beyond ASCII, with no digit first. */
bool text_is_symbol(Bytes name, const char *punctuation);
/* Cuts off a final ":123". */
bool text_drop_position(Bytes *text);
