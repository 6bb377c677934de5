/* letter/cause/trace/frame.c: the syntax of a frame in each language. Strict, so that prose is
 * none. */
#include "letter/cause/trace/frame.h"

#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

static const Frame no_frame = {0};

bool text_is_symbol(Bytes name, const char *punctuation)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = (char)name.data[i];
        /* One branch, since the processor cannot foresee the dots. */
        unsigned usual = (unsigned)g_ascii_isalnum(c) + (c == '.') + (name.data[i] >= 0x80);
        if (usual == 0 && !scan_is_one_of(c, punctuation))
            return false;
    }
    return name.len > 0 && !g_ascii_isdigit(name.data[0]);
}

bool text_drop_position(Bytes *text)
{
    size_t end = text->len;
    while (end > 0 && g_ascii_isdigit(text->data[end - 1]))
        end--;
    if (end == text->len || end == 0 || text->data[end - 1] != ':')
        return false;
    text->len = end - 1;
    return true;
}

static bool is_java_source(Bytes source)
{
    if (text_drop_position(&source) && text_is_symbol(source, "_$-"))
        return true;
    return scan_is_any(source, SCAN_LIST("Native Method", "Unknown Source", "<generated>")) ||
           (scan_ends_any(source, SCAN_LIST(".java", ".kt", ".scala", ".groovy")) &&
            text_is_symbol(source, "_$-"));
}

static bool is_dotnet_call(Bytes function, Bytes parameters, Bytes after)
{
    char initial = scan_at(scan_tail(function, "."), 0);
    bool is_method = g_ascii_isupper(initial) || scan_find(function, "<") < function.len ||
                     scan_has_any(function, SCAN_LIST(".ctor", ".cctor", "_"));
    return is_method && (parameters.len == 0 || text_is_symbol(parameters, "_ ,`[]&*<>")) &&
           (after.len == 0 || scan_has_any(after, SCAN_LIST(".cs:", ".vb:", ".fs:", "+MoveNext")));
}

/* "shop.Orders.pay(Orders.java:12) ~[shop.jar]" or "Shop.Pay(Int32 id) in Shop.cs:line 12" */
static Frame parse_call(Bytes text)
{
    size_t open = scan_find(text, "(");
    Bytes function = scan_until(text, open);
    Bytes rest = scan_from(text, open + 1);
    size_t close = scan_find(rest, ")");
    if (close == rest.len || scan_find(function, ".") == function.len ||
        !text_is_symbol(function, "_$/<>@-+`[],|"))
        return no_frame;
    Bytes inside = scan_until(rest, close);
    Bytes after = scan_from(rest, close + 1);
    if (is_java_source(inside) &&
        (after.len == 0 || scan_starts_any(after, SCAN_LIST(" ~[", " ["))))
        return (Frame){LANGUAGE_JAVA, function, .file = inside};
    if (is_dotnet_call(function, inside, after))
        return (Frame){.language = LANGUAGE_DOTNET, .function = function};
    return no_frame;
}

/* "async Orders.pay (/app/orders.js:12:5)" or "/app/orders.js:12:5" */
static Frame parse_node(Bytes text)
{
    Frame frame = {.language = LANGUAGE_NODE};
    scan_drop_any(&text, SCAN_LIST(" {", ","));
    scan_take(&text, "async ");
    frame.file = text;
    if (scan_drop(&text, ")")) {
        size_t open = scan_find(text, " (");
        frame.function = scan_until(text, MIN(open, scan_find(text, " [as ")));
        frame.file = scan_from(text, open + 2);
        scan_take_any(&frame.function, SCAN_LIST("new ", "get ", "set "));
        if (!text_is_symbol(frame.function, "_$<>#/"))
            return no_frame;
        if (scan_is_any(frame.file, SCAN_LIST("<anonymous>", "native")))
            return (Frame){.language = LANGUAGE_NODE, .function = frame.function};
    }
    for (int position = 0; position < 2; position++)
        if (!text_drop_position(&frame.file))
            return no_frame;
    bool is_script = scan_starts_any(frame.file, SCAN_LIST("node:", "[eval]", "[stdin]")) ||
                     scan_ends_any(frame.file, SCAN_LIST(".js", ".mjs", ".cjs", ".ts", ".mts",
                                                         ".cts", ".jsx", ".tsx", "<anonymous>"));
    return is_script ? frame : no_frame;
}

/* `/app/orders.py", line 12, in pay` */
static Frame parse_python(Bytes text)
{
    size_t quote = scan_find(text, "\"");
    Bytes rest = scan_from(text, quote);
    if (!scan_take(&rest, "\", line "))
        return no_frame;
    rest = scan_from(rest, scan_count_digits(rest));
    if (!scan_take(&rest, ", in ") || !text_is_symbol(rest, "_<>"))
        return no_frame;
    return (Frame){LANGUAGE_PYTHON, rest, .file = scan_until(text, quote)};
}

/* "main.(*Orders).pay(0xc000012345, {0x4b, 0x2})" and then "/app/orders.go:12 +0x1d" */
static Frame parse_go(Bytes location, Bytes call)
{
    location = scan_until(location, MIN(scan_find(location, " +0x"), scan_find(location, " fp=")));
    if (!text_drop_position(&location) || !scan_ends_any(location, SCAN_LIST(".go", ".s")))
        return no_frame;
    call = scan_trim(call);
    if (scan_drop(&call, ")"))
        call = scan_until(call, call.len - scan_tail(call, "(").len - 1);
    return (Frame){LANGUAGE_GO, text_is_symbol(call, "_/()*[]-%~") ? call : BYTES(""),
                   .file = location};
}

Frame frame_parse(Bytes line, Bytes previous)
{
    /* .NET translates the word. */
    static const char *const at[] = {"at ", "在 ", "場所 ", "위치: ", "bei ",
                                     "à ",  "en ", "em ",   "в ",     NULL};
    Bytes text = scan_trim(line);
    if (scan_take_any(&text, at)) {
        Frame frame = parse_call(text);
        return frame.language != LANGUAGE_UNKNOWN ? frame : parse_node(text);
    }
    /* Python draws a bar beside the members of an exception group. */
    if (scan_take(&text, "|"))
        text = scan_trim(text);
    if (scan_take(&text, "File \""))
        return parse_python(text);
    return scan_starts(line, "\t") ? parse_go(text, previous) : no_frame;
}

Frame frame_first_of_application(Bytes lines, Frame (*parse)(Bytes line))
{
    while (lines.len > 0) {
        Frame frame = parse(scan_line(&lines));
        if (frame_is_application(&frame))
            return frame;
    }
    return no_frame;
}
