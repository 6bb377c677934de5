/* letter/query/operators.c: reading >5, 1..5 and ~a*, and offering the spellings that were meant.
 */
#include "letter/query/operators.h"

#include "letter/query/fold.h"
#include "letter/quotes.h"

#include <string.h>

/* With those of other query languages, and of other keyboards. */
#define SIGNS "<>=!≤≥≠＜＞＝～"
#define DIGITS "0123456789"
#define COMPARISONS ">500, >=500, <500, <=19.90, =500 or 10..20"

enum {
    /* An error has room for two spellings of a term this long. */
    RESPELT_BYTES_MAX = 100
};

typedef struct {
    Arena *arena;
    const TermSyntax *term;
    const ValueSyntax *value;
    const char *text;
} Reading;

static bool is_sign(const char *at)
{
    return *at != '\0' && g_utf8_strchr(SIGNS, -1, g_utf8_get_char(at));
}

static const char *skip_signs(const char *text)
{
    while (is_sign(text))
        text = g_utf8_next_char(text);
    return text;
}

size_t operators_find(const char *text)
{
    const char *at = text;
    while (*at != '\0' && !is_sign(at))
        at = g_utf8_next_char(at);
    return (size_t)(at - text);
}

/* The whole term with `spelling` for this value, ready to paste; `outline` if that is too long. */
static const char *respelt(const Reading *reading, const char *spelling, const char *outline)
{
    const TermSyntax *term = reading->term;
    const ValueSyntax *value = reading->value;
    char *text = arena_printf(reading->arena, "%.*s%s%.*s", (int)(value->start - term->start),
                              term->start, spelling, (int)(term->end - value->end), value->end);
    for (const char *at = text; *at != '\0'; at++)
        if (g_ascii_iscntrl(*at) || at - text == RESPELT_BYTES_MAX)
            return outline;
    return text;
}

static bool refuse(const Reading *reading, const char *advice, Error *err)
{
    const char *quoted = quote_write(reading->arena, reading->value->text);
    return error_set(err, ERROR_INVALID, "%s, or write %s for exactly that text", advice,
                     respelt(reading, quoted, "\"VALUE\""));
}

static bool read_bound(Bytes text, bool inclusive, Bound *bound)
{
    *bound = (Bound){.given = true, .inclusive = inclusive};
    return number_parse(text, &bound->number);
}

static bool read_bounds(const char *text, Bound *least, Bound *most)
{
    const char *dots = strstr(text, "..");
    if (dots)
        /* 1...5 could be two ranges. */
        return dots[2] != '.' && read_bound(bytes_of(text, (size_t)(dots - text)), true, least) &&
               read_bound(bytes_of_string(dots + 2), true, most);
    bool above = text[0] == '>';
    bool below = text[0] == '<';
    bool or_equal = text[above || below] == '=';
    Bytes number = bytes_of_string(text + (above || below) + or_equal);
    return (above || below || or_equal) && (below || read_bound(number, or_equal, least)) &&
           (above || read_bound(number, or_equal, most));
}

/* >1,000 and <=19,90 would be read as two values, either of which may match. */
static bool has_comma_inside(const Reading *reading, const TermValue *value)
{
    if (*reading->value->end != ',')
        return false;
    const char *next = reading->value->end + 1;
    size_t digits = strspn(next, DIGITS);
    if (digits < 2 || g_str_has_prefix(next + digits, ".."))
        return false;
    return *next == '0' || (digits <= 3 && value->least.given != value->most.given);
}

static bool read_numbers(const Reading *reading, TermValue *value, Error *err)
{
    if (!read_bounds(reading->text, &value->least, &value->most))
        return refuse(reading,
                      *reading->text == '!' ? "put - before the term to negate it"
                                            : "compare with a number, as in " COMPARISONS,
                      err);
    if (value->least.number.extreme || value->most.number.extreme)
        return error_set(err, ERROR_INVALID, "an exponent has at most 17 digits");
    if (has_comma_inside(reading, value))
        return error_set(err, ERROR_INVALID,
                         "a comma starts another value; write a number as 1000 or 19.90, and "
                         "either of two as <10,=500");
    if (value->least.given && value->most.given &&
        number_compare(&value->least.number, &value->most.number) > 0)
        return error_set(err, ERROR_INVALID, "the range is empty; write the smaller number first");
    value->form = VALUE_NUMBERS;
    return true;
}

static bool read_pattern(const Reading *reading, TermValue *value, Error *err)
{
    Bytes text = reading->value->text;
    Bytes pattern = reading->value->quoted ? text : bytes_slice(text, 1, text.len);
    if (!reading->value->quoted && (pattern.len == 0 || pattern.data[0] == '^'))
        return refuse(reading, "put a pattern after ~, such as ~2.4.*, in which only * is special",
                      err);
    value->form = VALUE_PATTERN;
    value->text = query_fold(reading->arena, pattern);
    return true;
}

static bool refuse_wildcard(const Reading *reading, unsigned operators, Error *err)
{
    const char *advice = "this term takes no pattern; give the whole value";
    if (operators & OPERATORS_PART)
        advice = "text is found anywhere, without a pattern; leave * and ~ out";
    if (operators & OPERATORS_PATTERNS) {
        const char *pattern = arena_printf(reading->arena, "~%s", reading->text);
        advice = arena_printf(reading->arena, "* needs a ~; write %s for a pattern",
                              respelt(reading, pattern, "~VALUE"));
    }
    return refuse(reading, advice, err);
}

static bool is_number(const char *text)
{
    ExactNumber ignored;
    return number_parse(bytes_of_string(text), &ignored);
}

/* Where there is nothing to compare, <a@b> and status=500 are text, but >5 and amount>5 are not. */
static bool looks_like_comparison(const Reading *reading)
{
    const char *text = reading->text;
    const char *sign = reading->term->name ? text : text + operators_find(text);
    const char *after = skip_signs(sign);
    Bound ignored;
    if (*text == '=' || *text == '!' || read_bounds(text, &ignored, &ignored))
        return true;
    if (sign == text)
        return after > sign && (*after == '\0' || is_number(after));
    return *sign != '=' && is_number(after);
}

/* What is left of (a,b) or [1 TO 5] at its first comma or space. */
static bool opens_a_list(const char *text)
{
    return (*text == '(' && !strchr(text, ')')) || (*text == '[' && !strchr(text, ']')) ||
           (*text == '{' && !strchr(text, '}'));
}

static bool check_text(const Reading *reading, unsigned operators, Error *err)
{
    const char *text = reading->text;
    if (looks_like_comparison(reading))
        return refuse(reading,
                      *text == '!' ? "put - before the term to negate it"
                                   : "only a field is compared, as in body./amount:>500; correct "
                                     "the term",
                      err);
    if (operators & OPERATORS_PART)
        return true;
    if (opens_a_list(text))
        return refuse(reading, "there are no brackets; write a,b for either and 1..5 for a range",
                      err);
    return *text != '\'' || refuse(reading, "use double quotes in place of single ones", err);
}

bool operators_read(Arena *arena, const TermSyntax *term, size_t index, unsigned operators,
                    TermValue *value, Error *err)
{
    const ValueSyntax *syntax = &term->values[index];
    Reading reading = {arena, term, syntax, (const char *)syntax->text.data};
    value->text = syntax->text;
    if (operators == OPERATORS_OWN)
        return true;
    if (*syntax->start == '~')
        return operators & OPERATORS_PATTERNS ? read_pattern(&reading, value, err)
                                              : refuse_wildcard(&reading, operators, err);
    if (syntax->quoted)
        return true;
    if (operators & OPERATORS_NUMBERS && is_sign(reading.text))
        return read_numbers(&reading, value, err);
    if (!(operators & OPERATORS_STAR) && strchr(reading.text, '*'))
        return refuse_wildcard(&reading, operators, err);
    if (operators & OPERATORS_NUMBERS && strstr(reading.text, ".."))
        return read_numbers(&reading, value, err);
    return check_text(&reading, operators, err);
}
