/* letter/cause/trace/rust.c: a panic or an error, and the backtrace that it may have. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* "thread 'main' panicked at src/pay.rs:4:5:" and then the text; before Rust 1.73,
 * "thread 'main' panicked at 'text', src/pay.rs:4:5". */
static bool parse_panic(Bytes heading, Bytes *text, Bytes *place)
{
    Bytes rest = scan_from(heading, scan_find(heading, "panicked at ") + strlen("panicked at "));
    rest = scan_until(rest, scan_find(rest, "\nnote: "));
    if (scan_take(&rest, "'")) {
        *place = rest;
        scan_past_last(place, "', ");
        *text = scan_until(rest, rest.len - MIN(rest.len, place->len + strlen("', ")));
        *place = scan_trim(*place);
    } else {
        *place = scan_trim(scan_line(&rest));
        *text = scan_trim(rest);
        scan_drop(place, ":");
    }
    Bytes file = *place;
    bool has_column = text_drop_position(&file);
    return has_column && text_drop_position(&file) && scan_drop(&file, ".rs");
}

/* "  4: shop::pay::charge", with an address before the name in a full backtrace. */
static Bytes parse_function(Bytes line)
{
    Bytes rest = scan_trim(line);
    if (scan_take_digits(&rest) == 0 || !scan_take(&rest, ": "))
        return BYTES("");
    rest = scan_trim(rest);
    if (scan_starts(rest, "0x"))
        rest = scan_from(rest, scan_find(rest, " - ") + 3);
    Bytes start = scan_until(rest, scan_find(rest, "<"));
    bool is_path = start.len == 0 || text_is_symbol(start, "_:{}#[]");
    return is_path && scan_find(rest, "::") < rest.len ? rest : BYTES("");
}

Frame rust_frame(Bytes line)
{
    Frame frame = {LANGUAGE_RUST, .function = parse_function(line)};
    Bytes text;
    return frame.function.len > 0 || parse_panic(line, &text, &frame.file) ? frame : (Frame){0};
}

/* A frame's file is on the next line, if the program has debug information. */
static Frame find_frame(Bytes rest)
{
    while (rest.len > 0) {
        Frame frame = {LANGUAGE_RUST, .function = parse_function(scan_line(&rest))};
        Bytes ahead = rest;
        Bytes next = scan_trim(scan_line(&ahead));
        if (scan_take(&next, "at "))
            frame.file = next;
        if (frame.function.len > 0 && frame_is_application(&frame))
            return frame;
    }
    return (Frame){0};
}

/* Rust's own texts, which are the same for any number of bugs. */
static bool is_stock_text(Bytes text)
{
    return scan_starts_any(text,
                           SCAN_LIST("called `", "index out of bounds", "attempt to ",
                                     "explicit panic", "internal error: ", "not yet impl",
                                     "not implemented", "assertion ", "no entry found", "range ",
                                     "byte index ", "start byte ", "end byte ", "slice index "));
}

/* What precedes the frames. A panic counts as a frame itself, so `heading` may end too early. */
static Bytes find_heading(Bytes trace, Bytes heading)
{
    size_t backtrace =
        MIN(scan_find(trace, "stack backtrace:"), scan_find(trace, "Stack backtrace:"));
    if (backtrace < trace.len)
        return scan_until(trace, backtrace);
    Bytes frames = scan_from(trace, heading.len);
    for (Bytes ahead = frames; ahead.len > 0 && parse_function(scan_line(&ahead)).len == 0;)
        frames = ahead;
    return scan_until(trace, trace.len - frames.len);
}

void rust_read(Bytes trace, Bytes heading, StackTrace *out)
{
    heading = find_heading(trace, heading);
    Exception *root = &out->root;
    Frame frame = find_frame(scan_from(trace, heading.len));
    bool has_debug_information = frame.file.len > 0;
    Bytes place;
    frame.file = BYTES("");
    if (!parse_panic(heading, &root->text, &place)) {
        *root = (Exception){.text = scan_trim(heading), .frame = frame};
        return;
    }
    root->type = BYTES("panic");
    root->frame = frame;
    if (has_debug_information)
        return;
    /* The function that panicked may have been inlined, or there is no backtrace at all. */
    root->frame.language = LANGUAGE_RUST;
    root->frame.file = scan_until(place, scan_find(place, ".rs:") + strlen(".rs"));
    if (is_stock_text(root->text))
        root->frame.column = scan_tail(place, ":");
}
