/* letter/cause/trace/clojure.c: the forms that Clojure prints itself: clojure.stacktrace's, pst's,
 * an exception as data, and an execution error. What the JVM prints is read as Java. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

#define SYMBOL_PUNCTUATION "_$/-?!*<>=+'"

/* `[shop.pay$charge invokeStatic "pay.clj" 12]` */
static Frame parse_vector(Bytes text)
{
    Bytes function = scan_until(text, scan_find(text, " "));
    Bytes file = scan_from(text, scan_find(text, " \"") + 2);
    file = scan_until(file, scan_find(file, "\""));
    bool is_source = scan_ends_any(file, SCAN_LIST(".clj", ".cljc", ".java", "NO_SOURCE_FILE"));
    return is_source && text_is_symbol(function, SYMBOL_PUNCTUATION)
               ? (Frame){LANGUAGE_CLOJURE, function, .file = file}
               : (Frame){0};
}

/* "shop.pay/charge (pay.clj:12)" or "shop.pay$charge.invokeStatic (pay.clj:12)" */
Frame clojure_frame(Bytes line)
{
    Bytes text = scan_trim(line);
    if (scan_take_any(&text, SCAN_LIST(":trace [[", "[[", "[")))
        return parse_vector(text);
    if (scan_starts(text, "Execution error ") && scan_past_last(&text, " at "))
        scan_drop(&text, ".");
    scan_take(&text, "at ");
    Bytes function = scan_until(text, scan_find(text, " ("));
    Bytes file = scan_from(text, function.len + 2);
    bool is_source =
        scan_drop(&file, ")") && text_drop_position(&file) &&
        scan_ends_any(file, SCAN_LIST(".clj", ".cljc", ".java", "NO_SOURCE_FILE", "REPL"));
    return is_source && text_is_symbol(function, SYMBOL_PUNCTUATION)
               ? (Frame){LANGUAGE_CLOJURE, function, .file = file}
               : (Frame){0};
}

/* Of the exceptions under :via, the last is the root, and :trace has its frames. */
static Exception read_data(Bytes heading)
{
    Exception root = {0};
    Bytes rest = heading;
    scan_past_last(&rest, "{:type ");
    while (!scan_is_one_of(scan_at(rest, root.type.len), " ,\r\n}") && root.type.len < rest.len)
        root.type = scan_until(rest, root.type.len + 1);
    rest = scan_until(rest, scan_find(rest, ":at ["));
    root.text = scan_trim(scan_from(rest, scan_find(rest, ":message ") + strlen(":message ")));
    return root;
}

/* "Execution error (ArithmeticException) at shop.pay/charge (pay.clj:12)." and then the text. */
static Exception read_execution_error(Bytes rest)
{
    Bytes line = scan_line(&rest);
    Exception root = {.text = scan_trim(scan_until(rest, scan_find(rest, "Full report at:"))),
                      .frame = clojure_frame(line)};
    if (!frame_is_application(&root.frame))
        root.frame = (Frame){0};
    if (scan_take(&line, "Execution error ("))
        root.type = scan_until(line, scan_find(line, ")"));
    return root;
}

/* "Type: text", or for pst "Type text". */
static Exception read_heading(Bytes heading)
{
    heading = scan_trim(heading);
    Bytes type = scan_until(heading, scan_find(heading, " "));
    if (!scan_ends_any(type, SCAN_LIST("Exception", "Error", "ExceptionInfo")))
        return exception_parse_any(heading, "_$");
    return (Exception){type, .text = scan_from(heading, type.len + 1)};
}

/* The last "Caused by:" opens the root exception. */
static Exception read_chain(Bytes trace)
{
    Bytes last = trace;
    scan_past_last(&last, "\nCaused by:");
    Bytes frames = last;
    for (Bytes ahead = last; ahead.len > 0 && !clojure_frame(scan_line(&ahead)).language;)
        frames = ahead;
    Exception root = read_heading(scan_until(last, last.len - frames.len));
    root.frame = frame_first_of_application(frames, clojure_frame);
    if (root.frame.language == LANGUAGE_UNKNOWN)
        root.frame = frame_first_of_application(trace, clojure_frame);
    return root;
}

void clojure_read(Bytes trace, Bytes heading, StackTrace *out)
{
    Bytes frames = scan_from(trace, heading.len);
    if (scan_starts(frames, "Execution error ")) {
        out->root = read_execution_error(frames);
    } else if (scan_has_any(heading, SCAN_LIST("[{:type "))) {
        out->root = read_data(heading);
        out->root.frame = frame_first_of_application(frames, clojure_frame);
    } else {
        out->root = read_chain(trace);
    }
}
