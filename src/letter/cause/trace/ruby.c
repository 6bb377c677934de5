/* letter/cause/trace/ruby.c: Ruby's backtraces, alone or as `full_message` prints them: the
 * outermost exception first, with its text after its innermost frame. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

enum {
    FRAME_BYTES_MAX = 1000
};

/* A frame, and its place with the line number. */
typedef struct {
    Frame frame;
    Bytes place;
} Entry;

/* Takes "/app/pay.rb:12:in `block in charge'" off the text. Ruby 3.4 opens the quote with `'`. */
static bool take_entry(Bytes *text, Entry *out)
{
    Bytes rest = scan_until(*text, FRAME_BYTES_MAX);
    rest = scan_until(rest, scan_find(rest, "\n"));
    while (scan_is_one_of(scan_at(rest, 0), " \t[\","))
        rest = scan_from(rest, 1);
    scan_take(&rest, "from ");
    Bytes place = scan_until(rest, scan_find(rest, ":in "));
    Bytes file = place;
    rest = scan_from(rest, place.len);
    if (!text_drop_position(&file) || !scan_take_any(&rest, SCAN_LIST(":in `", ":in '")))
        return false;
    Bytes function = scan_until(rest, scan_find(rest, "'"));
    if (function.len == rest.len || scan_find(file, ": ") < file.len)
        return false;
    *text = scan_from(*text, (size_t)(function.data - text->data) + function.len + 1);
    if (scan_starts_any(function, SCAN_LIST("block ", "rescue in ", "ensure in ")))
        scan_past_last(&function, " in ");
    *out = (Entry){{LANGUAGE_RUBY, function, .file = file}, place};
    return true;
}

Frame ruby_frame(Bytes line)
{
    Entry entry;
    return take_entry(&line, &entry) ? entry.frame : (Frame){0};
}

/* The further lines of a text, which end at the next frame. */
static Bytes take_more_lines(Bytes *rest)
{
    Bytes lines = BYTES("");
    for (Bytes ahead = *rest; ahead.len > 0; *rest = ahead) {
        Bytes line = scan_line(&ahead);
        if (scan_starts(line, "\t") || ruby_frame(line).language != LANGUAGE_UNKNOWN)
            break;
        lines = scan_span(lines, line);
    }
    return scan_trim(lines);
}

/* "no funds (Shop::Declined)". A text with further lines has the type in its middle. */
static Exception read_message(Bytes line, Bytes more_lines)
{
    Exception exception = {.text = scan_trim(line)};
    Bytes rest = exception.text;
    Bytes type = scan_tail(rest, "(");
    if (scan_drop(&type, ")") && type.len + 3 <= rest.len && g_ascii_isupper(scan_at(type, 0)) &&
        text_is_symbol(type, "_:"))
        exception = (Exception){type, .text = scan_until(rest, rest.len - type.len - 3)};
    exception.text = scan_span(exception.text, more_lines);
    return exception;
}

/* A method written in C has its caller's place, so of the frames at one place the last counts. */
static void offer(Exception *exception, Bytes *chosen_place, const Entry *entry)
{
    bool is_chosen = exception->frame.language == LANGUAGE_UNKNOWN
                         ? frame_is_application(&entry->frame)
                         : bytes_equal(entry->place, *chosen_place);
    *chosen_place = is_chosen ? entry->place : BYTES("");
    if (is_chosen)
        exception->frame = entry->frame;
}

/* Ruby makes whatever was being rescued the cause. These types are a bug in the handler. */
static bool is_own_bug(Bytes type)
{
    return scan_is_any(type, SCAN_LIST("NoMethodError", "NameError", "TypeError", "ArgumentError",
                                       "KeyError", "ZeroDivisionError", "FrozenError"));
}

static void add_to_chain(StackTrace *out, Exception cause)
{
    if (is_own_bug(out->root.type)) {
        out->handled = cause;
        return;
    }
    if (cause.frame.language == LANGUAGE_UNKNOWN)
        cause.frame = out->root.frame;
    out->root = cause;
}

void ruby_read(Bytes trace, Bytes heading, StackTrace *out)
{
    Exception exception = exception_parse_any(heading, "_:");
    Bytes chosen_place = BYTES("");
    bool has_frames = false;
    for (Bytes rest = scan_from(trace, heading.len); rest.len > 0;) {
        Bytes line = scan_line(&rest);
        /* A list of frames may be on one line. */
        for (Entry entry; take_entry(&line, &entry); has_frames = true) {
            if (scan_take(&line, ": ")) {
                if (has_frames)
                    add_to_chain(out, exception);
                exception = read_message(line, take_more_lines(&rest));
                line = BYTES("");
            }
            offer(&exception, &chosen_place, &entry);
        }
    }
    add_to_chain(out, exception);
}
