/* letter/cause/quoted_data.c: the delimiters and the phrases that data stands behind. */
#include "letter/cause/quoted_data.h"

#include "letter/cause/scan.h"
#include "letter/cause/words.h"

enum {
    QUOTATION_BYTES_MAX = 256,
    KEY_BYTES_MAX = 40,
    STATEMENT_BYTES_MAX = 16 * 1024
};

static bool find_enclosed(Bytes rest, QuotedData *out)
{
    static const struct {
        const char *opening;
        const char *closing;
        const char *otherwise; /* For a text that lacks `closing`. */
    } enclosures[] = {
        {")=(", .closing = ") "}, /* PostgreSQL: Key (email)=(...) already exists. */
        {"Failing row contains (", .closing = ")."},
        {"The duplicate key value is (", .closing = ")."}, /* SQL Server */
        {"dup key: { ", .closing = " }"},                  /* MongoDB */
        {"[parameters: ", .closing = "]\n"},               /* SQLAlchemy */
        /* Jackson quotes the document. So do Node and Ruby. */
        {"[Source: ", "; line: ", " (through reference chain: "},
        {"Unexpected token '", .closing = " is not valid JSON"},
        {"unexpected token at '", .closing = "\n"},
        {"(Body:", .closing = " MessageProperties"},    /* Spring AMQP quotes the message. */
        {"input_value={", .closing = "}, input_type="}, /* Pydantic */
        {"input_value=[{", .closing = "], input_type="},
        {"input_value=['", .closing = "'], input_type="},
        {"input_value=b'", .closing = "', input_type="},
        {"out of bounds of `", .closing = "`"},                                      /* Rust */
        {"Failed to parse time string (", .closing = "): "},                         /* PHP */
        {"The following arguments were given to ", .closing = "Attempted function"}, /* Elixir */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(enclosures); i++) {
        Bytes data = rest;
        if (rest.data[0] != (uint8_t)enclosures[i].opening[0] ||
            !scan_take(&data, enclosures[i].opening))
            continue;
        *out = (QuotedData){rest.len - data.len, scan_find(data, enclosures[i].closing)};
        if (out->size == data.len && enclosures[i].otherwise)
            out->size = scan_find(data, enclosures[i].otherwise);
        return true;
    }
    return false;
}

/* The query of a URL, or the user and password in one. */
static bool find_in_url(Bytes rest, QuotedData *out)
{
    Bytes data = rest;
    if (scan_take(&data, "://")) {
        *out = (QuotedData){3, scan_run_size(scan_until(data, QUOTATION_BYTES_MAX), ":._-%!$*+~")};
        return scan_at(data, out->size) == '@';
    }
    if (!scan_take(&data, "?") || scan_at(data, scan_run_size(data, "_-.")) != '=')
        return false;
    *out = (QuotedData){1, scan_run_size(data, "_-.=&%+/~@")};
    return true;
}

/* Elixir may put the value that follows on a line of its own. */
static bool follows_phrase(Bytes before, const char *const *phrases)
{
    return scan_drop_any(&before, SCAN_LIST("\n\n    ", "\r\n\r\n    ", " ")) &&
           scan_ends_any(before, phrases);
}

/* Decoded JSON that no pattern of Elixir's fitted, unless it may be an error that a service sent.
 */
static bool is_unmatched_message(Bytes before, Bytes rest)
{
    return scan_starts(rest, "%{\"") &&
           follows_phrase(before, SCAN_LIST("hand side value:", "clause matching:")) &&
           !record_may_be_error(rest);
}

/* Pydantic's `input_value=Order(amount=1, name='Ann')`. */
static bool find_in_model(Bytes rest, QuotedData *out)
{
    Bytes fields = rest;
    if (!scan_take(&fields, "input_value="))
        return false;
    fields = scan_from(fields, scan_run_size(fields, "_"));
    if (!scan_take(&fields, "(") || scan_at(fields, scan_run_size(fields, "_")) != '=')
        return false;
    *out = (QuotedData){rest.len - fields.len, scan_find(fields, "), input_type=")};
    return true;
}

/* Ruby and Elixir print the whole object that lacked a method, a key or a protocol. The name of its
 * class stays. */
static bool find_inspected(Bytes before, Bytes rest, QuotedData *out)
{
    static const char *const phrases[] = {"' for",       " not found in:", " not implemented for",
                                          "a map, got:", "Got value:",     NULL};
    if (!follows_phrase(before, phrases) && !is_unmatched_message(before, rest))
        return false;
    Bytes term = rest;
    scan_take_any(&term, SCAN_LIST("%", "#"));
    if (rest.data[0] == '%')
        term = scan_from(term, scan_run_size(term, "._"));
    if (!scan_is_one_of(scan_at(term, 0), "{[<"))
        return false;
    size_t end = rest.len - term.len + scan_bracketed_size(term);
    term = scan_from(term, 1);
    if (rest.data[0] == '#') {
        while (g_ascii_isalpha(scan_at(term, 0)) || scan_take(&term, "::"))
            term = scan_from(term, scan_run_size(term, "_"));
    }
    out->opening = rest.len - term.len;
    out->size = end - out->opening;
    out->size -= out->size > 0 && scan_is_one_of(scan_at(rest, end - 1), "]}>");
    return true;
}

/* Laravel writes a statement's values into it without quotes, so all that follows is data. */
static void note_laravel_statement(DataFinder *finder, Bytes before, Bytes rest)
{
    if (finder->values_start > 0 || !scan_ends_any(before, SCAN_LIST("(", ", ")) ||
        !scan_take(&rest, "SQL: "))
        return;
    Bytes start = scan_until(rest, 4 * QUOTATION_BYTES_MAX);
    Bytes values = scan_from(rest, MIN(scan_find(start, " values ("), scan_find(start, " = ")));
    if (scan_take_any(&values, SCAN_LIST(" values (", " = ")) &&
        !scan_is_one_of(scan_at(values, 0), "?$:@%"))
        finder->values_start = finder->text.len - values.len;
}

/* The size of "(7, 'Ann'), (8, 'Bo')"; 0 when it has a placeholder, as its strings are then the
 * program's own. */
static size_t rows_size(Bytes rows)
{
    bool in_string = false;
    size_t depth = 0;
    for (size_t i = 0; i < rows.len; i++) {
        char c = scan_at(rows, i);
        in_string ^= c == '\'';
        if (in_string || c == '\'')
            continue;
        if (scan_is_one_of(c, "?$%@") || (c == ':' && scan_is_one_of(scan_at(rows, i - 1), "(, ")))
            return 0;
        depth += c == '(';
        if (depth == 0 && !scan_is_one_of(c, ", "))
            return i;
        depth -= c == ')';
    }
    return rows.len;
}

static void note_statement(DataFinder *finder, size_t at, Bytes rest)
{
    if (at < finder->statement_end)
        return;
    Bytes statement = scan_until(rest, STATEMENT_BYTES_MAX);
    /* PostgreSQL's JDBC driver */
    if (scan_starts(statement, "Batch entry ")) {
        finder->statement_end = at + scan_find(statement, " was aborted");
    } else if (scan_take_any(&statement, SCAN_LIST("VALUES", "values"))) {
        size_t size = scan_starts_any(statement, SCAN_LIST("(", " (")) ? rows_size(statement) : 0;
        finder->statement_end = size > 0 ? at + strlen("VALUES") + size : 0;
    }
}

bool data_find(DataFinder *finder, size_t at, QuotedData *out)
{
    Bytes before = scan_until(finder->text, at);
    Bytes rest = scan_from(finder->text, at);
    if (finder->values_start > 0 && at >= finder->values_start) {
        *out = (QuotedData){0, rest.len};
        return true;
    }
    switch (rest.data[0]) {
    case '%':
    case '#':
    case '{':
        finder->has_record |= record_opens(before, rest);
        return find_inspected(before, rest, out);
    case '[':
        return find_inspected(before, rest, out) || find_enclosed(rest, out);
    case 'i':
        return find_enclosed(rest, out) || find_in_model(rest, out);
    case ':':
    case '?':
        return find_in_url(rest, out);
    case 'S':
        note_laravel_statement(finder, before, rest);
        return false;
    case 'B':
    case 'V':
    case 'v':
        note_statement(finder, at, rest);
        return false;
    default:
        return find_enclosed(rest, out);
    }
}

bool data_is_sql_constant(const DataFinder *finder, size_t at, Bytes word)
{
    return at < finder->statement_end && scan_is_any(word, SCAN_LIST("NULL", "TRUE", "FALSE")) &&
           scan_ends_any(scan_until(finder->text, at), SCAN_LIST("(", ",", ", ", "=", "= "));
}

/* The size of an SQL string without its quotes. Inside it, a quote is written twice. */
static size_t sql_string_size(Bytes inside)
{
    size_t size = scan_find(inside, "'");
    while (scan_at(inside, size + 1) == '\'')
        size += 2 + scan_find(scan_from(inside, size + 2), "'");
    return size;
}

/* As Ruby, Elixir, Rust, Clojure and PHP tell of a string that they could not use. */
static bool is_refused_string(Bytes before, Bytes after)
{
    return follows_phrase(before, SCAN_LIST("no time information in", "frozen String:",
                                            "a map, got:", "Got value:", "  left:")) ||
           scan_ends_any(before, SCAN_LIST("input string: \\")) ||
           scan_starts_any(after, SCAN_LIST(":String", " of type BitString", " as date", " as time",
                                            " as naive datetime", " is not a valid backing value"));
}

bool reference_chain_adds_field(Bytes text, Bytes chain)
{
    Bytes field = scan_until(chain, scan_find(chain, "])"));
    if (!scan_past_last(&field, "[\""))
        return false;
    field = scan_until(field, MIN(scan_find(field, "\""), KEY_BYTES_MAX));
    char quoted[2][KEY_BYTES_MAX + sizeof "''"];
    g_snprintf(quoted[0], sizeof quoted[0], "\"%.*s\"", BYTES_FORMAT(field));
    g_snprintf(quoted[1], sizeof quoted[1], "'%.*s'", BYTES_FORMAT(field));
    return !scan_has_any(text, SCAN_LIST(quoted[0], quoted[1]));
}

/* The quotation in `Order["amount"]` is a field, though "order" announces data elsewhere. */
static bool is_only_name_of_field(Bytes text, Bytes before)
{
    if (!scan_drop(&before, "[") || !g_ascii_isalnum(scan_at(before, before.len - 1)))
        return false;
    text = scan_until(text, STATEMENT_BYTES_MAX);
    size_t chain = scan_find(text, "(through reference chain: ");
    return chain == text.len ||
           reference_chain_adds_field(scan_until(text, chain), scan_from(text, chain));
}

static bool is_announced_data(Bytes text, Bytes before, Bytes after)
{
    /* Ruby's JSON parser */
    if (scan_starts(after, " at line ") && scan_ends_any(before, SCAN_LIST(", got ")))
        return true;
    return before.len > 0 && scan_is_one_of(scan_at(before, before.len - 1), " :=([") &&
           words_announce_data(before, true) && !is_only_name_of_field(text, before);
}

QuotationKind data_find_in_quotation(const DataFinder *finder, size_t at, size_t *size)
{
    Bytes before = scan_until(finder->text, at);
    Bytes inside = scan_from(finder->text, at + 1);
    bool is_double = finder->text.data[at] == '"';
    if (!is_double && at < finder->statement_end) {
        *size = sql_string_size(inside);
        return QUOTATION_DATA;
    }
    inside = scan_until(inside, QUOTATION_BYTES_MAX);
    *size = scan_find(inside, is_double ? "\"" : "'");
    if (*size == inside.len)
        return QUOTATION_SHOWN;
    Bytes after = scan_from(inside, *size + 1);
    if ((is_double && is_refused_string(before, after)) ||
        is_announced_data(finder->text, before, after))
        return QUOTATION_DATA;
    return is_double && finder->has_record ? record_string_kind(before, scan_until(inside, *size))
                                           : QUOTATION_SHOWN;
}
