/* letter/cause/ids.c: tells the random part of an id from the words of a name. */
#include "letter/cause/ids.h"

#include "letter/cause/scan.h"

enum {
    PREFIX_BYTES_MAX = 6,
    RANDOM_BYTES_MIN = 8,
    SMALL_LETTERS_MIN = 10,
    /* An id of mixed case is hardly ever this long without a capital. */
    SMALL_LETTERS_MAX = 19
};

/* For each letter, those that follow it in English words. */
static const char *const followers[] = {"bcdfgiklmnprstuvwxy",
                                        "abeijlorsuy",
                                        "acehiklortuy",
                                        "adegilorsuy",
                                        "abcdefgilmnpqrstvwxy",
                                        "aefilortuy",
                                        "aeghilnorsu",
                                        "aeiortuy",
                                        "abcdefgklmnoprstvxz",
                                        "aeou",
                                        "aeis",
                                        "adeilostuy",
                                        "abeimopsuy",
                                        "acdefgiklnostuvy",
                                        "abcdfgiklmnoprstuvwy",
                                        "adehiloprstu",
                                        "u",
                                        "acdefgiklmnorstuvy",
                                        "acehikloprstuwy",
                                        "acehilorstuy",
                                        "abcdefgilmnprst",
                                        "aeio",
                                        "aehinors",
                                        "aceipt",
                                        "elmnops",
                                        "aeo"};

/* How many pairs of neighbours would be strange in a word. A capital may begin a new word, and a
 * number may end one. */
static size_t count_odd_pairs(Bytes text)
{
    size_t count = 0;
    for (size_t i = 1; i < text.len; i++) {
        char left = scan_at(text, i - 1);
        char right = scan_at(text, i);
        if (g_ascii_isdigit(left))
            count += g_ascii_islower(right);
        else if (g_ascii_isalpha(right) && !(g_ascii_islower(left) && g_ascii_isupper(right)))
            count += !strchr(followers[g_ascii_tolower(left) - 'a'], g_ascii_tolower(right));
    }
    return count;
}

/* A word in two parts, and what its second part is made of. */
typedef struct {
    Bytes prefix;
    char joint;
    Bytes random;
    bool has_capital;
    bool has_small_letter;
    bool has_digit;
} Parts;

static bool split(Bytes word, Parts *out)
{
    size_t size = 0;
    while (size < PREFIX_BYTES_MAX && g_ascii_islower(scan_at(word, size)))
        size++;
    *out =
        (Parts){scan_until(word, size), scan_at(word, size), .random = scan_from(word, size + 1)};
    if (!scan_is_one_of(out->joint, "_-") || scan_run_size(out->random, "") < out->random.len)
        return false;
    for (size_t i = 0; i < out->random.len; i++) {
        out->has_capital |= g_ascii_isupper(out->random.data[i]);
        out->has_small_letter |= g_ascii_islower(out->random.data[i]);
        out->has_digit |= g_ascii_isdigit(out->random.data[i]);
    }
    return true;
}

/* An id with a capital goes whole, so one that lacks a capital by chance must too. Ids that never
 * have one, such as hex, all keep their prefix. */
static bool may_lack_capital_by_chance(const Parts *id, bool is_known)
{
    return id->joint == '_' && !scan_is_hex(id->random) && id->random.len >= SMALL_LETTERS_MIN &&
           (is_known || id->random.len <= SMALL_LETTERS_MAX);
}

bool word_is_prefixed_id(const Word *word)
{
    static const char *const mixed_case_prefixes[] = {
        "req", "cus",  "ch",   "pi",    "pm",   "py",  "re",   "in", "sub", "tok", "txn", "evt",
        "src", "card", "acct", "price", "prod", "pay", "seti", "po", "tr",  "msg", NULL};
    Parts id;
    if (word->text.len <= RANDOM_BYTES_MIN || !split(word->text, &id) ||
        id.random.len < RANDOM_BYTES_MIN)
        return false;
    bool is_known = id.joint == '_' && scan_is_any(id.prefix, mixed_case_prefixes);
    if (!id.has_capital && !may_lack_capital_by_chance(&id, is_known))
        return false;
    size_t odd_pairs = count_odd_pairs(id.random);
    if (words_end_with(word->before, SCAN_LIST("id")))
        return odd_pairs > 0 || id.has_digit || bytes_is(id.prefix, "req");
    /* Words that run together have a few odd pairs too. */
    bool may_be_words = !id.has_digit && id.has_capital != id.has_small_letter;
    return odd_pairs >= (is_known ? 2U : 3U) + may_be_words && !words_announce_name(word->before);
}

bool word_is_generated_name(const Word *word)
{
    if (scan_ends_any(word->before, SCAN_LIST("$")))
        return word->text.len >= 7 &&
               scan_ends_any(word->before, SCAN_LIST("$HibernateProxy$", "$ByteBuddy$",
                                                     "$MockitoMock$", "$auxiliary$"));
    return scan_ends_any(word->before, SCAN_LIST("/tmp/")) &&
           ((word->text.len == 11 && scan_starts(word->text, "tmp")) ||
            (word->text.len == 9 && scan_starts(word->text, "php")));
}
