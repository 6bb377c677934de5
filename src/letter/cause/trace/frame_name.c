/* letter/cause/trace/frame_name.c: a frame's name, without the parts that compilers and deployments
 * pick. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

enum {
    NAME_BYTES_MAX = 300
};

typedef struct {
    uint8_t data[NAME_BYTES_MAX];
    size_t size;
} Name;

static void append(Name *name, Bytes text)
{
    text = scan_until(text, sizeof name->data - name->size);
    if (text.len > 0)
        memcpy(name->data + name->size, text.data, text.len);
    name->size += text.len;
}

static void copy_one(Name *name, Bytes *rest)
{
    append(name, scan_until(*rest, 1));
    *rest = scan_from(*rest, 1);
}

/* Copies the stem of "fn__2210" or "_closure2", and moves past its number. */
static bool take_numbered(Name *name, Bytes *rest)
{
    /* Clojure's, Groovy's and AspectJ's. */
    static const struct {
        const char *prefix;
        const char *kept;
    } stems[] = {{"__", ""},
                 {"--", ""},
                 {"$eval", "$eval"},
                 {"/eval", "/eval"},
                 {"_closure", "_closure"},
                 {"_aroundBody", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        Bytes after = *rest;
        if (scan_take(&after, stems[i].prefix) && scan_take_digits(&after) > 0) {
            append(name, bytes_of_string(stems[i].kept));
            *rest = after;
            return true;
        }
    }
    return false;
}

/* "Orders.lambda$pay$3" is "Orders.pay", and "Orders$2.run" is "Orders.run". */
static void append_java(Name *name, Bytes rest)
{
    scan_past_last(&rest, "/");
    while (rest.len > 0) {
        size_t digits = rest.data[0] == '$' ? scan_count_digits(scan_from(rest, 1)) : 0;
        if (digits > 0)
            rest = scan_from(rest, 1 + digits);
        else if (scan_take(&rest, ".lambda$") || scan_take(&rest, ".$anonfun$"))
            append(name, BYTES("."));
        else if (scan_take(&rest, "$lambda-") || scan_take(&rest, "$original$"))
            rest = scan_from(rest, MIN(scan_find(rest, "$"), scan_find(rest, ".")));
        else if (g_ascii_isalnum(rest.data[0]) || !take_numbered(name, &rest))
            copy_one(name, &rest);
    }
}

/* "shop.pay/charge/fn--12" and "shop.pay$charge$fn__12.invoke" are "shop.pay$charge$fn". */
static void append_clojure(Name *name, Bytes rest)
{
    scan_drop_any(&rest, SCAN_LIST(".invokeStatic", ".invokePrim", ".invoke", ".doInvoke"));
    size_t start = name->size;
    while (rest.len > 0)
        if (!take_numbered(name, &rest))
            copy_one(name, &rest);
    for (uint8_t *c = name->data + start; c < name->data + name->size; c++)
        *c = *c == '/' ? '$' : *c == '-' ? '_' : *c;
}

/* `Shop.Pay."-charge/1-lists^foldl/2-0-"` is "Shop.Pay.charge". */
static void append_elixir(Name *name, Bytes rest)
{
    while (rest.len > 0)
        if (!scan_take(&rest, "\"-"))
            copy_one(name, &rest);
}

/* Without closures, hashes and the types that a function was instantiated with. */
static void append_rust(Name *name, Bytes rest)
{
    Bytes hash = scan_tail(rest, ":");
    if (hash.len == 17 && scan_take(&hash, "h") && scan_is_hex(hash))
        rest.len -= MIN(rest.len, strlen("::h") + hash.len);
    while (rest.len > 0) {
        Bytes inside = scan_until(scan_from(rest, 1), 17);
        inside = scan_until(inside, scan_find(inside, "]"));
        if (scan_starts(rest, "[") && inside.len >= 12 && scan_is_hex(inside))
            rest = scan_from(rest, inside.len + 2);
        else if (scan_starts(rest, "::{") && !scan_starts(rest, "::{impl"))
            rest = scan_from(rest, 2 + scan_find(scan_from(rest, 2), "::"));
        else if (scan_starts(rest, "::<") && !scan_starts(rest, "::<impl"))
            rest = scan_from(rest, 2 + scan_bracketed_size(scan_from(rest, 2)));
        else
            copy_one(name, &rest);
    }
}

/* "Orders.<Pay>d__4.MoveNext" and "Orders.<>c__DisplayClass2_0.<Pay>b__0" are "Orders.Pay". */
static void append_dotnet(Name *name, Bytes function)
{
    size_t generated = scan_find(function, "<");
    Bytes owner = scan_until(function, generated);
    Bytes method = scan_from(function, generated);
    scan_drop_any(&owner, SCAN_LIST(".", "+"));
    append(name, owner);
    if (!scan_past_last(&method, "<"))
        return;
    append(name, BYTES("."));
    append(name, scan_until(method, scan_find(method, ">")));
    /* A local function has a name of its own: "<Pay>g__Check|4_0". */
    if (scan_past_last(&method, ">g__")) {
        append(name, BYTES("."));
        append(name, scan_until(method, scan_find(method, "|")));
    }
}

/* "main.pay.func2.1" is "main.pay". */
static void append_go(Name *name, Bytes rest)
{
    while (rest.len > 0) {
        Bytes after = rest;
        if (scan_take_any(&after, SCAN_LIST(".func", ".gowrap", ".deferwrap", "-range", ".")) &&
            scan_count_digits(after) > 0)
            rest = scan_from(after, scan_count_digits(after));
        else
            copy_one(name, &rest);
    }
}

static bool has_digit(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_isdigit(text.data[i]))
            return true;
    return false;
}

/* A file with its folder, which tells "pay/tasks.py" from "stock/tasks.py", unless the folder is a
 * release's or a person's. A bundle loses its hash: "main.3f9a1c2b.js". */
static void append_script(Name *name, Bytes path)
{
    Bytes file = scan_tail(path, "/\\");
    Bytes above = scan_until(path, path.len - file.len);
    scan_drop_any(&above, SCAN_LIST("/", "\\"));
    Bytes folder = scan_tail(above, "/\\");
    above.len -= folder.len;
    if (folder.len > 0 && !has_digit(folder) && folder.data[0] != '.' &&
        !scan_ends_any(above, SCAN_LIST("/home/", "/Users/", "\\Users\\", "/tmp/"))) {
        append(name, folder);
        append(name, BYTES("/"));
    }
    while (file.len > 0) {
        Bytes part = scan_from(file, 1);
        part = scan_until(part, scan_find(part, "."));
        if (scan_is_one_of(scan_at(file, 0), ".-") && part.len >= 8 && scan_is_hex(part))
            file = scan_from(file, 1 + part.len);
        else
            copy_one(name, &file);
    }
}

/* A workspace has a "src/lib.rs" in each crate, so a relative path is kept whole. */
static void append_file(Name *name, const Frame *frame)
{
    Bytes file = scan_from(frame->file, frame->file.len - MIN(frame->file.len, NAME_BYTES_MAX));
    if (frame->language == LANGUAGE_RUST && !scan_starts(file, "/") &&
        scan_find(file, ":") == file.len)
        append(name, file);
    else
        append_script(name, file);
    if (file.len > 0 && frame->function.len > 0)
        append(name, BYTES(":"));
}

/* The name of a closure or an anonymous class says little, or holds a path and a line. */
static void append_php(Name *name, const Frame *frame, Bytes function)
{
    Bytes method = function;
    if (scan_past_last(&method, "{closure:") && text_is_symbol(method, "_\\:")) {
        append(name, method);
    } else if (function.len == 0 || scan_has_any(function, SCAN_LIST("{closure", "@anonymous"))) {
        append_file(name, frame);
        append(name, method.len < function.len ? BYTES("{closure}") : scan_tail(function, "\\>:"));
    } else {
        append(name, function);
    }
}

static void append_position(Name *name, Bytes label, Bytes number)
{
    if (number.len > 0)
        append(name, label);
    append(name, number);
}

char *frame_name(Arena *arena, const Frame *frame)
{
    Name name = {.size = 0};
    Bytes function = scan_until(frame->function, 2 * NAME_BYTES_MAX);
    if (frame->language == LANGUAGE_JAVA) {
        append_java(&name, function);
    } else if (frame->language == LANGUAGE_DOTNET) {
        append_dotnet(&name, function);
    } else if (frame->language == LANGUAGE_GO) {
        append_go(&name, function);
    } else if (frame->language == LANGUAGE_CLOJURE) {
        append_clojure(&name, function);
    } else if (frame->language == LANGUAGE_PHP) {
        append_php(&name, frame, function);
    } else if (frame->language == LANGUAGE_ELIXIR && function.len > 0) {
        append_elixir(&name, function);
    } else if (frame->language == LANGUAGE_RUST) {
        append_file(&name, frame);
        append_rust(&name, function);
    } else {
        append_file(&name, frame);
        append(&name, function);
    }
    append_position(&name, BYTES(", line "), frame->line);
    append_position(&name, BYTES(", column "), frame->column);
    return bytes_to_text(arena, bytes_of(name.data, name.size));
}
