/* letter/cause/trace/php.c: PHP prints the innermost exception first. Each frame names a function
 * and the place that called it, so a function's own file is on the line above. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* `#0 /app/Sync.php(12): App\Sync->store('Ann')`. `*site` is "/app/Sync.php(12)". */
static bool parse_line(Bytes line, Bytes *site, Bytes *function)
{
    Bytes rest = scan_trim(line);
    if (!scan_take(&rest, "#") || scan_take_digits(&rest) == 0 || !scan_take(&rest, " "))
        return false;
    *site = *function = BYTES("");
    if (bytes_is(rest, "{main}"))
        return true;
    if (!scan_take(&rest, "[internal function]: ")) {
        *site = scan_until(rest, scan_find(rest, "): ") + 1);
        rest = scan_from(rest, site->len + 2);
        if (!scan_ends_any(*site, SCAN_LIST(")")) || scan_count_digits(scan_tail(*site, "(")) == 0)
            return false;
    }
    *function = scan_until(rest, scan_find(rest, "("));
    /* What follows these is a path. */
    Bytes name = scan_until(
        *function, MIN(scan_find(*function, "{closure:"), scan_find(*function, "@anonymous")));
    return function->len < rest.len && (text_is_symbol(name, "_\\->:{}") || name.len == 0);
}

Frame php_frame(Bytes line)
{
    Bytes site;
    Frame frame = {.language = LANGUAGE_PHP};
    return parse_line(line, &site, &frame.function) ? frame : (Frame){0};
}

static Bytes file_of_site(Bytes site)
{
    return scan_until(site, site.len - MIN(site.len, scan_tail(site, "(").len + 1));
}

/* Whether "/app/a.php(12)" is "/app/a.php:12". */
static bool is_same_place(Bytes site, Bytes place)
{
    Bytes line = scan_tail(site, "(");
    scan_drop(&line, ")");
    return bytes_equal(line, scan_tail(place, ":")) && text_drop_position(&place) &&
           bytes_equal(file_of_site(site), place);
}

/* Cuts a final " in /app/a.php:12" off, and gives that place. */
static Bytes take_place(Bytes *heading)
{
    Bytes place = *heading;
    Bytes file = place;
    if (!text_drop_position(&file) || !scan_past_last(&place, " in "))
        return BYTES("");
    heading->len -= place.len + strlen(" in ");
    return place;
}

/* "App\Declined: no funds in /app/a.php:12", and then "Stack trace:". */
static Exception read_heading(Bytes heading, Bytes *place)
{
    Bytes rest = scan_trim(heading);
    scan_drop(&rest, "Stack trace:");
    rest = scan_trim(rest);
    Bytes first_line = scan_until(rest, scan_find(rest, "\n"));
    if (scan_find(first_line, "Fatal error: ") < scan_find(first_line, "Uncaught "))
        rest = scan_from(rest, scan_find(rest, "Uncaught ") + strlen("Uncaught "));
    *place = take_place(&rest);
    Bytes type = scan_until(rest, scan_find(rest, ": "));
    if (place->len == 0 || !text_is_symbol(type, "_\\"))
        return exception_parse_any(rest, "_\\");
    return (Exception){.type = type, .text = scan_trim(scan_from(rest, type.len + 2))};
}

/* Past the built-in function or the error handler that raised the exception, if one did: the
 * exception's own place is then where that was called. */
static Bytes skip_raiser(Bytes frames, Bytes place)
{
    Bytes rest = frames;
    Bytes site;
    Bytes function;
    for (int i = 0; i < 3 && parse_line(scan_line(&rest), &site, &function); i++)
        if (is_same_place(site, place))
            return rest;
    return frames;
}

/* Since PHP 8.4 a closure is called after its method, if it has one: "{closure:App\Sync::store". */
static bool has_name(Bytes function)
{
    Bytes closure = scan_from(function, scan_find(function, "{closure"));
    return closure.len == 0 || scan_find(closure, "::") < closure.len;
}

/* A closure has no name, so it counts as the method that holds it, where that is on the stack. */
static Frame find_frame(Bytes frames, Bytes place)
{
    Frame frame = {LANGUAGE_PHP, .file = place};
    Frame closure = {0};
    text_drop_position(&frame.file);
    bool is_built_in = false;
    for (Bytes rest = skip_raiser(frames, place), site; rest.len > 0;) {
        Bytes line = scan_line(&rest);
        if (scan_starts(line, "Next "))
            break;
        if (!parse_line(line, &site, &frame.function))
            continue;
        bool is_candidate = !is_built_in && frame_is_application(&frame) &&
                            (closure.file.len == 0 || bytes_equal(closure.file, frame.file));
        if (is_candidate && has_name(frame.function))
            return frame;
        if (is_candidate)
            closure = frame;
        frame.file = file_of_site(site);
        is_built_in = site.len == 0;
    }
    return closure;
}

void php_read(Bytes trace, Bytes heading, StackTrace *out)
{
    Bytes place;
    out->root = read_heading(heading, &place);
    out->root.frame = find_frame(scan_from(trace, heading.len), place);
}
