/* letter/cause/trace/blame.c: frames that many bugs share. When one helper makes all of an
 * application's remote calls, a failed call is told from another only by who asked for it. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

enum {
    FRAMES_TRIED_MAX = 16,
    WORD_BYTES_MAX = 16,
    LINE_DIGITS_MAX = 6
};

/* It failed at the other end, and does not say who that was. */
static bool is_anonymous_remote_failure(const Exception *exception)
{
    static const char *const types[] = {
        "Http",     "HTTP",  "Socket", "Connect",    "Timeout",      "TimedOut",     "Rpc",
        "Feign",    "Axios", "Fetch",  "Faraday",    "RestClient",   "WebClient",    "WebException",
        "URLError", "ApiE",  "APIE",   "TaskCancel", "RequestError", "RequestExcep", NULL};
    static const char *const texts[] = {"HTTP ", "status code", "fetch failed", NULL};
    return (scan_has_any(exception->type, types) || scan_has_any(exception->text, texts)) &&
           !scan_has_any(exception->text, SCAN_LIST("://", "host="));
}

/* The class, module or file that holds the function. */
static Bytes owner_of(Bytes name, Language language)
{
    if (language == LANGUAGE_PYTHON || language == LANGUAGE_NODE || language == LANGUAGE_RUBY) {
        Bytes file = scan_tail(scan_until(name, scan_find(name, ":")), "/");
        return scan_until(file, scan_find(file, "."));
    }
    name.len -= scan_tail(name, ".:>/").len;
    while (name.len > 0 && scan_is_one_of(scan_at(name, name.len - 1), ".:->)/"))
        name.len--;
    name = scan_tail(name, ".:\\/*$+");
    return scan_until(name, scan_find(name, "`"));
}

/* Takes the next word off "HTTPClientBase" or "base_client", and puts it in lower case. */
static Bytes take_word(Bytes *name, char buffer[WORD_BYTES_MAX])
{
    while (name->len > 0 && !g_ascii_isalpha(name->data[0]))
        *name = scan_from(*name, 1);
    size_t size = 0;
    for (; size < WORD_BYTES_MAX && g_ascii_isalpha(scan_at(*name, size)); size++) {
        if (size > 0 && g_ascii_isupper(name->data[size]) &&
            (g_ascii_islower(name->data[size - 1]) || g_ascii_islower(scan_at(*name, size + 1))))
            break;
        buffer[size] = g_ascii_tolower(scan_at(*name, size));
    }
    *name = scan_from(*name, size);
    return bytes_of(buffer, size);
}

/* "ClientBase" and "http_utils" are helpers. "TaxApiClient" is not, and "Client" may be tax's. */
static bool is_helper(Arena *arena, const Frame *frame)
{
    static const char *const general[] = {"http",    "rest", "api",   "web",        "helper",
                                          "helpers", "util", "utils", "extensions", "retry",
                                          "fetch",   "grpc", "rpc",   "transport",  NULL};
    static const char *const neutral[] = {"client",  "service", "request", "requests", "response",
                                          "message", "json",    "common",  "shared",   "generic",
                                          "wrapper", "handler", "impl",    "",         NULL};
    bool is_general = false;
    bool is_particular = false;
    Bytes owner = owner_of(bytes_of_string(frame_name(arena, frame)), frame->language);
    for (char buffer[WORD_BYTES_MAX]; owner.len > 0;) {
        Bytes word = take_word(&owner, buffer);
        if (scan_is_any(word, SCAN_LIST("base", "abstract")))
            return true;
        is_general |= scan_is_any(word, general);
        is_particular |= !scan_is_any(word, general) && !scan_is_any(word, neutral);
    }
    return is_general && !is_particular;
}

/* Of the application's frames that are no helper's: the first, or in Python the last. */
static Frame find_caller(Arena *arena, Bytes lines, Language language)
{
    Frame caller = {0};
    Bytes previous = BYTES("");
    for (int tried = 0; lines.len > 0 && tried < FRAMES_TRIED_MAX;) {
        Bytes line = scan_line(&lines);
        Frame frame = frame_parse_any(line, previous);
        previous = line;
        if (frame.language != language || !frame_is_application(&frame))
            continue;
        if (is_helper(arena, &frame))
            tried++;
        else if (language != LANGUAGE_PYTHON)
            return frame;
        else
            caller = frame;
    }
    return caller;
}

/* A chain of exceptions prints the frames that they share with only one of them. */
static Frame caller_of_helper(const Frame *frame, Bytes above, Bytes below)
{
    g_autoptr(Arena) arena = arena_new();
    if (!is_helper(arena, frame))
        return *frame;
    bool calls_downwards = frame->language == LANGUAGE_PYTHON;
    Frame caller = find_caller(arena, calls_downwards ? above : below, frame->language);
    if (caller.language == LANGUAGE_UNKNOWN)
        caller = find_caller(arena, calls_downwards ? below : above, frame->language);
    return caller.language == LANGUAGE_UNKNOWN ? *frame : caller;
}

/* PHP's `throw Declined::noFunds()` makes the exception in a method of its own class. */
static bool makes_exception(const Frame *frame, Bytes type)
{
    Bytes class = scan_until(frame->function, scan_find(frame->function, "::"));
    return frame->language == LANGUAGE_PHP && class.len < frame->function.len &&
           (bytes_equal(class, type) || scan_ends_any(class, SCAN_LIST("Exception")));
}

/* The methods of a Clojure multimethod have no names: "shop.pay$eval12$fn__13". */
static bool is_multimethod(const Frame *frame, Bytes below)
{
    Bytes name = frame->function;
    name = scan_from(name, MIN(scan_find(name, "$"), scan_find(name, "/")) + 1);
    return (frame->language == LANGUAGE_JAVA || frame->language == LANGUAGE_CLOJURE) &&
           scan_take_any(&name, SCAN_LIST("eval", "fn__", "fn--")) && scan_count_digits(name) > 0 &&
           scan_has_any(below, SCAN_LIST("clojure.lang.MultiFn"));
}

static Bytes line_number_of(Bytes frame_line)
{
    Bytes rest = scan_from(frame_line, scan_find(frame_line, ".clj"));
    scan_take_any(&rest, SCAN_LIST(".clj:", ".cljc:", ".clj\" ", ".cljc\" "));
    return scan_until(rest, MIN(scan_count_digits(rest), LINE_DIGITS_MAX));
}

Frame exception_blamed_frame(const Exception *exception, Bytes trace)
{
    Frame frame = exception->frame;
    if (frame.function.len == 0)
        return frame;
    Bytes above = scan_until(trace, (size_t)(frame.function.data - trace.data));
    Bytes below = scan_from(trace, above.len);
    if (is_multimethod(&frame, below)) {
        frame.line = line_number_of(scan_line(&below));
    } else if (makes_exception(&frame, exception->type)) {
        Frame caller = frame_first_of_application(below, php_frame);
        frame = caller.language == LANGUAGE_UNKNOWN ? frame : caller;
    } else if (is_anonymous_remote_failure(exception)) {
        frame = caller_of_helper(&frame, above, below);
    }
    return frame;
}
