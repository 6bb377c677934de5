/* letter/cause/trace/elixir.c: one exception, as `Exception.format` prints it. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* "(shop 0.1.0) lib/pay.ex:17: anonymous fn/1 in Shop.Pay.charge/2". The application and the file
 * may be missing, and the arguments may stand for the arity. Both go into the frame's file. */
Frame elixir_frame(Bytes line)
{
    Bytes text = scan_trim(line);
    Bytes rest = text;
    if (scan_starts(rest, "("))
        rest = scan_from(rest, scan_find(rest, ") ") + 2);
    bool has_application = rest.len < text.len;
    Bytes file = scan_until(rest, scan_find(rest, ": "));
    Bytes call = scan_from(rest, file.len + 2);
    text_drop_position(&file);
    bool has_file = scan_ends_any(file, SCAN_LIST(".ex", ".exs", ".erl", "eex")) &&
                    scan_find(file, " ") == file.len && call.len > 0;
    if (!has_file)
        call = rest;
    Frame frame = {LANGUAGE_ELIXIR, .file = scan_until(text, text.len - call.len)};
    if (has_file && scan_is_any(call, SCAN_LIST("(file)", "(module)")))
        return (Frame){LANGUAGE_ELIXIR, .file = file};
    if (scan_starts(call, "anonymous fn"))
        scan_past_last(&call, " in ");
    frame.function = scan_until(call, MIN(scan_find(call, "/"), scan_find(call, "(")));
    bool is_call = frame.function.len < call.len && text_is_symbol(frame.function, "_:?!\"-") &&
                   scan_find(frame.function, ".") < frame.function.len;
    bool is_indented = scan_starts(line, "    ") && (has_application || scan_starts(call, ":"));
    return is_call && (has_file || is_indented) ? frame : (Frame){0};
}

/* The frame of a function that does not exist has neither an application nor a file. */
static Bytes without_last_call(Bytes heading)
{
    Bytes line = scan_tail(scan_trim(heading), "\n");
    Bytes call = line;
    bool is_call = scan_take(&call, "    ") && scan_ends_any(call, SCAN_LIST(")")) &&
                   text_is_symbol(scan_until(call, scan_find(call, "(")), "_?!");
    return is_call ? scan_until(heading, (size_t)(line.data - heading.data)) : heading;
}

/* "** (KeyError) key :amount not found". A logger may have put a line before it. A process that
 * exits because of an exception tells of the exit first. */
static Exception read_heading(Bytes heading)
{
    Exception root = {.text = scan_trim(heading)};
    for (Bytes rest = heading; rest.len > 0;) {
        rest = scan_from(rest, scan_find(rest, "** (") + strlen("** ("));
        Bytes type = scan_until(rest, scan_run_size(rest, "._"));
        if (scan_at(rest, type.len) == ')' && !bytes_is(type, "EXIT"))
            root = (Exception){type, .text = scan_from(rest, type.len + 1)};
    }
    root.text = scan_trim(root.text);
    return root;
}

void elixir_read(Bytes trace, Bytes heading, StackTrace *out)
{
    out->root = read_heading(without_last_call(heading));
    out->root.frame = frame_first_of_application(scan_from(trace, heading.len), elixir_frame);
}
