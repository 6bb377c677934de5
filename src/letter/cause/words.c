/* letter/cause/words.c: the vocabulary of error messages. Every look to either side is bounded. */
#include "letter/cause/words.h"

#include "letter/cause/dates.h"
#include "letter/cause/scan.h"

enum {
    LABEL_BYTES_MAX = 48,
    CODE_BYTES_MAX = 10,
    NAME_BYTES_MAX = 64
};

/* The words that lead up to a value, as "decline code" does in "decline_code: 05". */
typedef struct {
    char buffer[2 * LABEL_BYTES_MAX];
    Bytes words;  /* In lower case, with one space between them. */
    bool assigns; /* A `:` or `=` follows them. */
} Label;

static void read_label(Bytes before, Label *label)
{
    before = scan_from(before, before.len - MIN(before.len, LABEL_BYTES_MAX));
    label->assigns = false;
    while (before.len > 0) {
        char last = scan_at(before, before.len - 1);
        label->assigns |= last == ':' || last == '=';
        if (scan_is_one_of(last, " :=#'\"`[(\\-"))
            before.len--;
        else if (last >= 0 && last != 's' && last != 'f')
            break;
        else if (!scan_drop_any(&before, SCAN_LIST(" is", " was", " of", "：", "为", "為", "是",
                                                   "は", "（", "【", "「")))
            break;
    }
    size_t size = 0;
    for (size_t i = 0; i < before.len; i++) {
        char c = (char)before.data[i];
        if (g_ascii_isupper(c) && i > 0 && g_ascii_islower(before.data[i - 1]))
            label->buffer[size++] = ' ';
        label->buffer[size++] =
            c == '_' || c == '-' ? ' ' : (char)(g_ascii_isupper(c) ? c | 32 : c);
    }
    label->words = bytes_of(label->buffer, size);
}

/* Whether the label ends with one of the phrases, from the start of a word. */
static bool label_is(const Label *label, const char *const *phrases)
{
    for (; *phrases; phrases++) {
        Bytes rest = label->words;
        if (scan_drop(&rest, *phrases) && (rest.len == 0 || (uint8_t) * *phrases >= 0x80 ||
                                           !g_ascii_isalpha(rest.data[rest.len - 1])))
            return true;
    }
    return false;
}

static bool labels_customers_code(const Label *label)
{
    static const char *const codes[] = {
        "zip code",      "postal code", "post code",          "area code",
        "promo code",    "coupon code", "voucher code",       "discount code",
        "product code",  "item code",   "sku code",           "order code",
        "customer code", "user code",   "merchant code",      "store code",
        "bank code",     "sort code",   "tracking code",      "verification code",
        "security code", "auth code",   "authorization code", "confirmation code",
        "bar code",      "hash code",   "商品代码",           "商户代码",
        "商品コード",    "顧客コード",  "認証コード",         NULL};
    return label_is(label, codes);
}

static bool labels_code(const Label *label)
{
    static const char *const codes[] = {
        "code",     "status",   "errno",     "errcode",  "errorcode",    "statuscode", "retcode",
        "sqlstate", "sqlcode",  "sql state", "hresult",  "winerror",     "rc",         "signal",
        "http",     "http/1.0", "http/1.1",  "http/2",   "error number", "状态码",     "狀態碼",
        "错误码",   "錯誤碼",   "返回码",    "响应码",   "应答码",       "异常码",     "结果码",
        "拒绝码",   "代码",     "代碼",      "错误编码", "状态",         "コード",     "ステータス",
        "코드",     NULL};
    return label_is(label, codes) && !labels_customers_code(label);
}

static bool labels_name(const Label *label)
{
    return label_is(label, SCAN_LIST("column", "field", "property", "attribute", "constraint",
                                     "parameter", "argument", "reading", "for key", "字段"));
}

static bool is_http_status(const Word *word, const Label *label)
{
    static const char *const phrases[] = {
        "bad request",       "payment required",    "method not",
        "not acceptable",    "request timeout",     "precondition",
        "payload too",       "unsupported media",   "unprocessable",
        "too many requests", "internal server",     "not implemented",
        "bad gateway",       "service unavailable", "service temporarily",
        "gateway time",      "client error",        "server error",
        "during [",          "from post",           "from get",
        "from put",          "status code",         NULL};
    /* "Order 404 not found" is about an order. */
    static const char *const if_capitalised[] = {
        " Not Found", " NOT_FOUND", " Unauthorized", " UNAUTHORIZED", " Forbidden", " FORBIDDEN",
        " Conflict",  " CONFLICT",  " Gone",         " GONE",         NULL};
    if (word->text.len != 3 || !scan_is_one_of(scan_at(word->text, 0), "345"))
        return false;
    char next[24];
    size_t size = MIN(word->after.len, sizeof next);
    for (size_t i = 0; i < size; i++)
        next[i] = word->after.data[i] == '_' ? ' ' : g_ascii_tolower(scan_at(word->after, i));
    Bytes after = bytes_of(next, size);
    scan_take_any(&after, SCAN_LIST("] ", ") ", ": ", " - ", " (", " "));
    if (scan_starts_any(after, SCAN_LIST("rows", "results", "records", "items", "bytes", "ms")))
        return false;

    return (label->words.len == 0 && scan_starts_any(word->after, SCAN_LIST(" :", ":", " -"))) ||
           scan_starts_any(after, phrases) || scan_starts_any(word->after, if_capitalised) ||
           label_is(label, SCAN_LIST("returned", "responded", "responded with", "response",
                                     "answered", "replied", "failed with", "responded with a",
                                     "indicate success", "got", "received", "返回", "响应"));
}

static bool is_known_term(Bytes word)
{
    static const char *const vendors[] = {"ORA-",   "PLS-", "TNS-",  "SQL",
                                          "AADSTS", "AMQ",  "SYS_C", NULL};
    static const char *const terms[] = {"utf",   "utf-", "sha",   "sha-",   "md",
                                        "base",  "int",  "uint",  "float",  "ipv",
                                        "oauth", "tlsv", "latin", "latin-", NULL};
    Bytes rest = word;
    if (scan_take_any(&rest, vendors) && rest.len >= 4 && scan_count_digits(rest) == rest.len)
        return true;
    char lower[8];
    size_t letters = 0;
    for (; letters < MIN(word.len, sizeof lower) && !g_ascii_isdigit(word.data[letters]); letters++)
        lower[letters] = g_ascii_tolower(scan_at(word, letters));
    return letters > 1 && scan_is_any(bytes_of(lower, letters), terms) &&
           scan_is_any(scan_from(word, letters),
                       SCAN_LIST("1", "2", "4", "5", "6", "8", "16", "32", "64", "256", "512"));
}

/* "E42: no amount" and "(1062, 'Duplicate entry')" open with a code. */
static bool opens_text(const Word *word)
{
    if (bytes_is(word->before, "("))
        return word->text.len == 4 && scan_starts_any(word->after, SCAN_LIST(", '", ", \""));
    /* Python's KeyError is the key alone, as in 'line2'. */
    if (bytes_is(word->before, "'") && bytes_is(word->after, "'"))
        return word_part_stem(word->text).len + 1 == word->text.len;
    Bytes digits = word->text;
    return word->before.len == 0 && scan_take_any(&digits, SCAN_LIST("ERR-", "ERR_", "ERR", "E")) &&
           digits.len <= 5 && scan_count_digits(digits) == digits.len;
}

/* Cuts off what other languages put between a label and its value, where JSON has a colon:
 * `"code" => `, `[code] => `, `code: Some(`, and the comma of the tuple `{:error, `. */
static Bytes up_to_label(Bytes before)
{
    Bytes rest = scan_from(before, before.len - MIN(before.len, LABEL_BYTES_MAX));
    scan_drop_any(&rest, SCAN_LIST("\"", "\\\"", "'", "{"));
    if (scan_drop_any(&rest, SCAN_LIST("] => ", "=> ", "=>", "Some(")))
        return rest;
    if (!scan_drop_any(&rest, SCAN_LIST(", ", ",")))
        return before;
    Bytes tag = scan_tail(rest, "{");
    bool opens_tuple = tag.len < rest.len;
    scan_take(&tag, ":");
    return opens_tuple && g_ascii_islower(scan_at(tag, 0)) && scan_run_size(tag, "_") == tag.len
               ? rest
               : before;
}

bool word_is_significant(const Word *word)
{
    Bytes text = word->text;
    if (text.len > NAME_BYTES_MAX)
        return false;
    if (is_known_term(text) || opens_text(word))
        return true;
    Label label;
    read_label(up_to_label(word->before), &label);
    if (!scan_starts_with_number(text) && labels_name(&label))
        return true;
    bool goes_on =
        scan_is_one_of(scan_at(word->after, 0), ".:/") && g_ascii_isdigit(scan_at(word->after, 1));
    if (goes_on || text.len > CODE_BYTES_MAX)
        return false;
    if (labels_code(&label))
        return true;
    if (scan_count_digits(text) < text.len)
        return false;
    return is_http_status(word, &label) ||
           (text.len <= 5 && !label.assigns &&
            label_is(&label, SCAN_LIST("error", "err", "错误", "エラー"))) ||
           (text.len <= 3 && label_is(&label, SCAN_LIST("error", "declined", "reason")));
}

static bool is_vowel(char c)
{
    return scan_is_one_of((char)(c | 32), "aeiouy");
}

static bool is_rare_letter(char c)
{
    c |= 32;
    return c == 'j' || c == 'q' || c == 'v' || c == 'x' || c == 'z';
}

/* Letters that are no word and no camelCase: too many capitals, or too few vowels. */
static bool is_random(Bytes word)
{
    Bytes letters = word;
    bool has_id_prefix =
        scan_take_any(&letters, SCAN_LIST("cus_", "ch_", "pi_", "pm_", "py_", "re_", "in_", "req_",
                                          "sub_", "tok_", "txn_", "evt_", "src_", "card_", "acct_",
                                          "price_", "prod_", "pay_", "order_"));
    size_t capitals = 0;
    size_t small = 0;
    size_t vowels = 0;
    size_t humps = 0;
    for (size_t i = 0; i < letters.len; i++) {
        char c = (char)letters.data[i];
        capitals += g_ascii_isupper(c);
        small += g_ascii_islower(c);
        vowels += is_vowel(c);
        humps += g_ascii_isupper(c) && i > 0 && g_ascii_islower(letters.data[i - 1]);
    }
    size_t size = letters.len;
    if (has_id_prefix && size >= 14 && capitals + small == size && capitals > 0)
        return true;
    if (capitals == size)
        return size >= 14 && 4 * vowels < size;
    return humps >= 2 && (4 * humps > size || (3 * capitals > size && 4 * vowels < size));
}

static bool is_currency(Bytes word)
{
    static const char *const codes[] = {
        "USD", "EUR", "GBP", "JPY", "CNY", "RMB", "HKD", "TWD", "KRW", "SGD", "INR", "AUD", "NZD",
        "CAD", "CHF", "SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "MXN", "ZAR", "AED", "TRY", NULL};
    return word.len == 3 && g_ascii_isupper(word.data[1]) && scan_is_any(word, codes);
}

/* Of an IPv6 or a MAC address. */
static bool is_address_group(const Word *word, bool follows_value)
{
    return (follows_value && scan_ends_any(word->before, SCAN_LIST(":"))) ||
           (scan_starts(word->after, ":") && g_ascii_isxdigit(scan_at(word->after, 1)) &&
            word->text.len % 2 == 0);
}

/* "ORD-KMBATWLO", unless the words before it say that it is a code. */
static bool is_reference(const Word *word)
{
    Bytes rest = word->text;
    if (!scan_take_any(&rest, SCAN_LIST("ORD-", "INV-", "SKU-", "REF-", "CUST-", "USR-")) ||
        rest.len < 6 || scan_find(rest, "-") < rest.len)
        return false;
    Label label;
    read_label(word->before, &label);
    return !labels_code(&label);
}

bool word_is_variable(const Word *word, bool follows_value)
{
    Bytes text = word->text;
    if (scan_is_hex(text) && is_address_group(word, follows_value))
        return true;
    if (word_is_in_date(word, follows_value) ||
        (is_currency(text) && (follows_value || text_precedes_date_or_number(word->after))))
        return true;
    return text.len >= 10 && (is_reference(word) || is_random(text));
}

bool word_part_is_random(Bytes part)
{
    if (part.len < 6)
        return false;
    /* In words, these letters seldom touch another consonant. */
    size_t odd_pairs = 0;
    for (size_t i = 1; i < part.len; i++) {
        char left = scan_at(part, i - 1);
        char right = scan_at(part, i);
        odd_pairs += (is_rare_letter(left) || is_rare_letter(right)) && !is_vowel(left) &&
                     !is_vowel(right) && g_ascii_isupper(left) == g_ascii_isupper(right);
    }
    return odd_pairs >= 3 ||
           (scan_is_hex(part) &&
            !scan_is_any(part, SCAN_LIST("decade", "facade", "Facade", "FACADE")));
}

bool word_part_is_plain(Bytes part)
{
    bool has_vowel = false;
    for (size_t i = 0; i < part.len; i++) {
        if (!g_ascii_islower(part.data[i]))
            return false;
        has_vowel |= is_vowel(scan_at(part, i));
    }
    return part.len >= 3 && has_vowel && !scan_is_hex(part) && !word_part_is_random(part);
}

Bytes word_part_stem(Bytes part)
{
    Bytes stem = part;
    while (stem.len > 0 && g_ascii_isdigit(stem.data[stem.len - 1]))
        stem.len--;
    return stem.len >= 4 && word_part_is_plain(stem) ? stem : part;
}

bool words_announce_name(Bytes before)
{
    Label label;
    read_label(before, &label);
    return labels_name(&label) || labels_code(&label);
}

bool words_announce_customers_code(Bytes before)
{
    Label label;
    read_label(before, &label);
    return labels_customers_code(&label);
}

bool words_end_with(Bytes before, const char *const *phrases)
{
    Label label;
    read_label(before, &label);
    return label_is(&label, phrases);
}

bool words_announce_data(Bytes before, bool quoted)
{
    static const char *const keys[] = {
        "id",        "uuid",          "guid",      "token",      "password",
        "secret",    "signature",     "nonce",     "username",   "email",
        "phone",     "iban",          "sku",       "first name", "last name",
        "full name", "customer name", "user name", "cardholder", NULL};
    static const char *const quotations[] = {"input string",
                                             "entry",
                                             "value",
                                             "from string",
                                             "base 10",
                                             "to float",
                                             "parsing",
                                             "text",
                                             "time data",
                                             "isoformat string",
                                             "unparseable date",
                                             "unexpected token",
                                             "customer",
                                             "unrecognized token",
                                             "unexpected character",
                                             "invalid character",
                                             "order",
                                             "account",
                                             "type integer",
                                             "type bigint",
                                             "type numeric",
                                             "type uuid",
                                             "type date",
                                             "coupon",
                                             "integer()",
                                             "float()",
                                             "decimal()",
                                             NULL};
    Label label;
    read_label(before, &label);
    /* In "bad id: empty" the next word is no id, as it is in "id=abc". */
    bool is_tight = !scan_ends_any(before, SCAN_LIST(" ")) || quoted;
    return (label.assigns && is_tight && label_is(&label, keys)) ||
           (quoted && label_is(&label, quotations) &&
            !scan_has_any(label.words, SCAN_LIST("missing", "required")));
}
