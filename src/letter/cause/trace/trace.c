/* letter/cause/trace/trace.c: finds the root exception in each language's printed chain. */
#include "letter/cause/trace/trace.h"

#include "letter/cause/quoted_data.h"
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* The language of the first frame. `heading` is what comes before that frame. */
static Language find_language(Bytes trace, Frame (*parse)(Bytes, Bytes), Bytes *heading)
{
    Bytes previous = BYTES("");
    for (Bytes rest = trace; rest.len > 0;) {
        Bytes line = scan_line(&rest);
        Language language = parse(line, previous).language;
        if (language != LANGUAGE_UNKNOWN) {
            size_t frame_size = line.len + (language == LANGUAGE_GO ? previous.len : 0);
            *heading = scan_until(trace, trace.len - rest.len - frame_size);
            return language;
        }
        previous = line;
    }
    *heading = trace;
    return LANGUAGE_UNKNOWN;
}

/* Skips what a logger or the runtime printed before the exception. */
static Exception read_heading(Language language, Bytes heading)
{
    Exception exception = {0};
    for (Bytes rest = scan_trim(heading); rest.len > 0; scan_line(&rest)) {
        Bytes start = rest;
        if (scan_take(&start, "Exception in thread \"")) {
            Bytes ahead = start;
            start = scan_from(start, scan_find(scan_line(&ahead), "\" ") + 2);
        }
        scan_take_any(&start, SCAN_LIST("Unhandled exception. ", "Unhandled Exception: "));
        if (!g_ascii_isspace(scan_at(start, 0)) && exception_parse(start, &exception) &&
            exception_type_is_evident(exception.type))
            return exception;
    }
    exception = (Exception){.text = scan_trim(heading)};
    /* Only frames prove that the first word of "Declined: no funds" is a type. */
    if (language != LANGUAGE_UNKNOWN)
        exception_parse(heading, &exception);
    return exception;
}

/* An inner exception with no text of its own keeps that of the application's around it. */
static void descend(Exception *root, Exception inner)
{
    if (inner.text.len == 0 && !exception_type_is_wrapper(root->type) &&
        !bytes_equal(scan_until(root->text, inner.type.len), inner.type))
        inner.text = root->text;
    inner.frame = root->frame;
    *root = inner;
}

/* Node prints an error without frames in brackets. */
static Bytes unbracket(Bytes heading)
{
    heading = scan_trim(heading);
    if (scan_take(&heading, "["))
        scan_drop_any(&heading, SCAN_LIST("] {", "],", "]"));
    return heading;
}

/* Whether a line opens an inner exception; if so, it is cut down to that exception's heading. */
static bool opens_cause(Language language, Bytes previous, Bytes *line)
{
    if (scan_take_any(line, SCAN_LIST("Caused by: ", "caused by: ")))
        return true;
    if (language != LANGUAGE_NODE)
        return false;
    Bytes text = scan_trim(*line);
    if (!scan_take(&text, "[cause]: ") && !bytes_is(scan_trim(previous), "[errors]: ["))
        return false;
    *line = unbracket(text);
    return true;
}

/* Jackson names the field on a second line, which begins as a frame does. */
static bool names_another_field(Bytes line, Bytes heading)
{
    return scan_starts(line, " at [") && scan_past_last(&line, "(through reference chain: ") &&
           reference_chain_adds_field(heading, line);
}

/* Adds the further lines of a text, which end at the first frame. */
static Bytes take_heading(Language language, Bytes first_line, Bytes *rest)
{
    Bytes heading = first_line;
    for (Bytes ahead = *rest; ahead.len > 0; *rest = ahead) {
        Bytes line = scan_line(&ahead);
        if (names_another_field(line, heading)) {
            *rest = ahead;
            return scan_span(heading, line);
        }
        if (scan_starts_any(scan_trim(line), SCAN_LIST("at ", "... ", "Caused by: ")) ||
            scan_starts(line, "\t") || (language == LANGUAGE_NODE && scan_starts(line, " ")) ||
            (language == LANGUAGE_NODE && scan_starts(line, "}")))
            break;
        heading = scan_span(heading, line);
    }
    return heading;
}

/* A heading that was cut inside its type names no exception. */
static bool parse_cause(Bytes heading, bool ends_trace, Exception *inner)
{
    return exception_parse(heading, inner) &&
           (!ends_trace || inner->text.len > 0 ||
            scan_ends_any(inner->type, SCAN_LIST("Exception", "Error")));
}

/* Java and Node print the outermost exception first, each with its innermost frame first. */
static Exception read_outermost_first(Language language, Bytes trace, Bytes heading)
{
    heading = scan_until(heading, scan_find(heading, "\nCaused by: ") + 1);
    if (language == LANGUAGE_NODE) {
        heading = scan_until(heading, scan_find(heading, "\n  [cause]: ") + 1);
        heading = scan_until(heading, scan_find(heading, "\n  [errors]: ") + 1);
    }
    Exception root =
        read_heading(language, language == LANGUAGE_NODE ? unbracket(heading) : heading);
    bool wants_frame = true;
    bool has_own_frame = false;
    Bytes previous = BYTES("");
    for (Bytes rest = scan_from(trace, heading.len); rest.len > 0;) {
        Bytes line = scan_line(&rest);
        /* Most lines of a trace. */
        if (!wants_frame && language == LANGUAGE_JAVA && scan_starts(line, "\tat "))
            continue;
        Bytes text = scan_trim(line);
        Exception inner = {0};
        if (scan_starts(text, "at ")) {
            Frame frame = wants_frame ? frame_parse(line, previous) : (Frame){0};
            if (frame_is_application(&frame)) {
                root.frame = frame;
                wants_frame = false;
                has_own_frame = true;
            }
        } else if (opens_cause(language, previous, &line)) {
            line = take_heading(language, line, &rest);
            wants_frame = parse_cause(line, rest.len == 0, &inner);
            has_own_frame = !wants_frame;
            if (wants_frame)
                descend(&root, inner);
        } else if (scan_starts(text, "Suppressed: ")) {
            wants_frame = false;
        } else if (scan_is_any(text, SCAN_LIST("Original Stack Trace:", "Stack trace:"))) {
            /* Reactor moves the exception's frames below a suppressed one of its own. */
            wants_frame = !has_own_frame;
        } else if (language == LANGUAGE_NODE && scan_take(&text, "code: '")) {
            root.code = scan_until(text, scan_find(text, "'"));
        }
        previous = line;
    }
    return root;
}

/* .NET prints every heading first, joined by arrows, and then the frames from the innermost on. */
static Exception read_dotnet(Bytes trace, Bytes heading)
{
    Bytes rest = scan_from(trace, heading.len);
    heading = scan_until(heading, scan_find(heading, "\n   --- "));
    Exception root =
        read_heading(LANGUAGE_DOTNET, scan_until(heading, scan_find(heading, " ---> ")));
    Exception inner = {0};
    if (scan_past_last(&heading, " ---> ") && exception_parse(heading, &inner))
        descend(&root, inner);
    while (rest.len > 0 && root.frame.language == LANGUAGE_UNKNOWN) {
        Bytes line = scan_line(&rest);
        if (scan_starts(scan_trim(line), "---> "))
            break; /* The next member of an AggregateException. */
        Frame frame = frame_parse(line, BYTES(""));
        if (frame_is_application(&frame))
            root.frame = frame;
    }
    return root;
}

static Exception read_go_heading(Bytes heading)
{
    Exception root = {0};
    while (heading.len > 0) {
        Bytes line = scan_line(&heading);
        if (scan_starts_any(line, SCAN_LIST("goroutine ", "[signal ", "\tpanic: ")))
            break;
        if (root.type.len == 0 && scan_take_any(&line, SCAN_LIST("panic: ", "fatal error: ")))
            root = (Exception){.type = BYTES("panic")};
        root.text = scan_span(root.text, line);
    }
    root.text = scan_trim(root.text);
    scan_drop_any(&root.text, SCAN_LIST(" [recovered]", " [recovered, repanicked]"));
    return root;
}

/* Only the first goroutine failed. Its frames above `panic` are those that recovered. */
static Exception read_go(Bytes trace, Bytes heading)
{
    Exception root = read_go_heading(heading);
    Bytes previous = BYTES("");
    for (Bytes rest = scan_from(trace, heading.len); rest.len > 0;) {
        Bytes line = scan_line(&rest);
        if (scan_starts_any(line, SCAN_LIST("goroutine ", "created by ")))
            break;
        if (scan_starts_any(line, SCAN_LIST("panic(", "runtime.gopanic"))) {
            root.frame = (Frame){0};
        } else if (root.frame.language == LANGUAGE_UNKNOWN) {
            Frame frame = frame_parse(line, previous);
            if (frame_is_application(&frame))
                root.frame = frame;
        }
        previous = line;
    }
    return root;
}

StackTrace stack_trace_read(Bytes trace)
{
    static void (*const readers[])(Bytes, Bytes, StackTrace *) = {
        [LANGUAGE_PYTHON] = python_read, [LANGUAGE_PHP] = php_read,
        [LANGUAGE_RUBY] = ruby_read,     [LANGUAGE_ELIXIR] = elixir_read,
        [LANGUAGE_RUST] = rust_read,     [LANGUAGE_CLOJURE] = clojure_read};
    scan_take(&trace, "\xef\xbb\xbf");
    Bytes heading;
    StackTrace read = {.language = find_language(trace, frame_parse, &heading)};
    if (read.language == LANGUAGE_UNKNOWN)
        read.language = find_language(trace, frame_parse_any, &heading);
    if (readers[read.language])
        readers[read.language](trace, heading, &read);
    else if (read.language == LANGUAGE_DOTNET)
        read.root = read_dotnet(trace, heading);
    else if (read.language == LANGUAGE_GO)
        read.root = read_go(trace, heading);
    else
        read.root = read_outermost_first(read.language, trace, heading);
    return read;
}
