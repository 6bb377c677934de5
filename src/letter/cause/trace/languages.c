/* letter/cause/trace/languages.c: tries each language on a line. */
#include "letter/cause/trace/languages.h"

Frame frame_parse_any(Bytes line, Bytes previous)
{
    static Frame (*const parsers[])(Bytes) = {php_frame, ruby_frame, rust_frame, elixir_frame,
                                              clojure_frame};
    Frame frame = frame_parse(line, previous);
    for (size_t i = 0; i < G_N_ELEMENTS(parsers) && frame.language == LANGUAGE_UNKNOWN; i++)
        frame = parsers[i](line);
    return frame;
}
