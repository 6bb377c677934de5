/* letter/cause/records.c: as in JSON, a string tells causes apart unless it is known for data. */
#include "letter/cause/records.h"

#include "letter/cause/scan.h"
#include "letter/cause/words.h"

enum {
    KEY_BYTES_MAX = 40,
    SEARCH_BYTES_MAX = 1024
};

/* `%{`, `%Order{`, `#<Order `, `{:id`, `{"id"=>`, `{id: ` or `Order { id: `. */
bool record_opens(Bytes before, Bytes rest)
{
    if (scan_take(&rest, "%"))
        return scan_at(rest, scan_run_size(scan_until(rest, KEY_BYTES_MAX), "._")) == '{';
    if (scan_take(&rest, "#<"))
        return g_ascii_isupper(scan_at(rest, 0));
    if (!scan_take(&rest, "{"))
        return false;
    rest = scan_until(rest, KEY_BYTES_MAX);
    if (scan_take(&rest, "\""))
        return scan_starts_any(scan_from(rest, scan_find(rest, "\"")), SCAN_LIST("\"=>", "\" =>"));
    if (scan_ends_any(before, SCAN_LIST(" ")))
        scan_take(&rest, " ");
    return scan_starts(rest, ":") || scan_starts(scan_from(rest, scan_run_size(rest, "_")), ": ");
}

/* The key in `"name" => `, `name: `, `@name=` or `:name `. Empty when there is none. */
static Bytes key_before(Bytes before)
{
    before = scan_from(before, before.len - MIN(before.len, KEY_BYTES_MAX));
    if (scan_drop_any(&before, SCAN_LIST(" => ", "=>", ": ", "="))) {
        scan_drop(&before, "\"");
    } else if (!scan_drop(&before, " ") || !scan_starts(scan_tail(before, " {"), ":")) {
        return BYTES("");
    }
    return scan_tail(before, " \"{(:@/");
}

/* In any letter case. */
static bool mentions(Bytes text, const char *const *parts)
{
    char lower[SEARCH_BYTES_MAX];
    text = scan_until(text, sizeof lower);
    for (size_t i = 0; i < text.len; i++)
        lower[i] = text.data[i] == '_' ? ' ' : g_ascii_tolower(scan_at(text, i));
    return scan_has_any(bytes_of(lower, text.len), parts);
}

static bool mentions_failure(Bytes text)
{
    return mentions(text, SCAN_LIST("error", "fail", "invalid", "declin", "refus", "denied",
                                    "reject", "expired", "missing", "unknown", "timeout",
                                    "unavailable", "unauthori", "forbidden", "not found",
                                    "bad request", "bad gateway", "too many", "required",
                                    "insufficient", "exceeded", "unprocessable", "not allowed"));
}

/* Such as DB_URL. */
static bool has_constant(Bytes text)
{
    for (size_t i = 1; i < text.len; i++)
        if (text.data[i] == '_' && g_ascii_isupper(text.data[i - 1]) &&
            g_ascii_isupper(scan_at(text, i + 1)))
            return true;
    return false;
}

static bool key_is_about_failure(Bytes key)
{
    static const char *const last_parts[] = {
        "errors", "message",    "msg",      "detail",   "description", "state",  "kind",
        "class",  "field",      "key",      "column",   "table",       "path",   "url",
        "host",   "service",    "method",   "action",   "event",       "entity", "model",
        "title",  "constraint", "expected", "resource", "operation",   NULL};
    /* Only these also count in camelCase: an apiKey or a giftMessage is not to be shown. */
    static const char *const last_words[] = {"error", "code",          "reason", "status",
                                             "type",  "error message", NULL};
    return scan_is_any(scan_tail(key, "_-"), last_parts) || words_end_with(key, last_words);
}

static bool key_is_personal(Bytes key)
{
    static const char *const last_words[] = {
        "id",        "user",    "username",   "customer",  "buyer", "payer",
        "payee",     "holder",  "cardholder", "recipient", "login", "email",
        "phone",     "iban",    "street",     "city",      "sku",   "first name",
        "last name", "surname", "token",      "password",  NULL};
    return words_end_with(key, last_words) || words_announce_customers_code(key);
}

/* A `name` is as often that of a setting or an error, and `to` a state. */
static bool key_may_be_personal(Bytes key)
{
    return words_end_with(key, SCAN_LIST("name", "to", "from", "by", "owner", "address"));
}

QuotationKind record_string_kind(Bytes before, Bytes value)
{
    Bytes key = key_before(before);
    bool has_words = scan_find(value, " ") < value.len;
    bool is_complaint =
        (has_words && g_ascii_islower(scan_at(value, 0))) || mentions_failure(value);
    if (key_is_personal(key))
        return is_complaint ? QUOTATION_HIDDEN : QUOTATION_DATA;
    if (key.len == 0 || key_is_about_failure(key) || (has_constant(value) && !has_words))
        return QUOTATION_SHOWN;
    if (key_may_be_personal(key)) {
        bool is_full_name = has_words || (uint8_t)scan_at(value, 0) >= 0x80;
        return is_full_name && !is_complaint ? QUOTATION_DATA : QUOTATION_HIDDEN;
    }
    bool is_plain =
        g_ascii_islower(scan_at(scan_tail(value, " "), 0)) || scan_find(value, "_") < value.len;
    return is_plain && !words_end_with(key, SCAN_LIST("comment", "note")) ? QUOTATION_SHOWN
                                                                          : QUOTATION_HIDDEN;
}

bool record_may_be_error(Bytes record)
{
    record = scan_until(record, SEARCH_BYTES_MAX);
    return mentions_failure(record) || has_constant(record) ||
           mentions(record, SCAN_LIST("code\"", "status\"", "reason\"", "message\"", "type\"",
                                      "result\"", "outcome\""));
}
