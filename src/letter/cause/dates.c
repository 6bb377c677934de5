/* letter/cause/dates.c: English names of months, days and time zones. A zone that never changes its
 * name splits no cause, so only those with a summer time are here, and the commonest others. */
#include "letter/cause/dates.h"

#include "letter/cause/scan.h"

enum {
    ZONE_NAME_BYTES_MAX = 80
};

static const char *const calendar_words[] = {
    "January",   "February",  "March",   "April",    "May",      "June",   "July",
    "August",    "September", "October", "November", "December", "Monday", "Tuesday",
    "Wednesday", "Thursday",  "Friday",  "Saturday", "Sunday",   "Sept",   NULL};

static const char *const seasonal_zones[] = {
    "CET",  "CEST", "BST",  "EST",  "EDT",  "CST", "CDT",  "PST",  "PDT",  "MST",
    "MDT",  "EET",  "EEST", "WET",  "WEST", "MEZ", "MESZ", "AEST", "AEDT", "ACST",
    "ACDT", "NZST", "NZDT", "AKST", "AKDT", "AST", "ADT",  "NST",  "NDT",  NULL};

/* In full or in three letters, and either may be in capitals. */
static bool is_calendar_word(Bytes word)
{
    for (const char *const *name = calendar_words; *name; name++)
        if (word.len >= 3 && word.data[0] == (uint8_t) * *name &&
            (word.len == 3 || word.len == strlen(*name)) &&
            g_ascii_strncasecmp((const char *)word.data, *name, word.len) == 0)
            return true;
    return false;
}

bool text_precedes_date_or_number(Bytes after)
{
    scan_take_any(&after, SCAN_LIST(", ", " "));
    Bytes month = scan_until(after, scan_find(scan_until(after, sizeof "September"), " "));
    if (is_calendar_word(month))
        after = scan_from(after, month.len + 1);
    scan_take_any(&after, SCAN_LIST(" ", "-"));
    return scan_starts_with_number(after);
}

/* "1st of March" and "Mar. 1" */
static bool is_month_of_prose(const Word *word)
{
    Bytes after = word->after;
    return scan_ends_any(word->before, SCAN_LIST("st of ", "nd of ", "rd of ", "th of ")) ||
           (word->text.len <= 4 && scan_take(&after, ". ") && scan_starts_with_number(after));
}

/* Python prints `timezone(timedelta(seconds=3600), 'CET')` and `'Europe/Berlin' CET+1:00:00 STD`.
 */
static bool is_zone_of_python(const Word *word, bool follows_value)
{
    if (scan_is_any(word->text, SCAN_LIST("STD", "DST")))
        return follows_value && scan_starts(word->after, ">");
    return scan_ends_any(word->before, SCAN_LIST("), '", "' ")) &&
           scan_is_one_of(scan_at(word->after, 0), "'+-") &&
           scan_is_any(word->text, seasonal_zones);
}

bool word_is_in_date(const Word *word, bool follows_value)
{
    Bytes text = word->text;
    if (!g_ascii_isupper(text.data[0]))
        return false;
    bool is_beside_number = follows_value || text_precedes_date_or_number(word->after);
    if (is_calendar_word(text))
        return is_beside_number || is_month_of_prose(word);
    if (text.len > 4)
        return false;
    return (is_beside_number && (scan_is_any(text, seasonal_zones) ||
                                 scan_is_any(text, SCAN_LIST("AM", "PM", "UTC", "GMT", "JST")))) ||
           is_zone_of_python(word, follows_value);
}

/* JavaScript's " (Central European Summer Time)" after "GMT+0200", in the machine's language. */
static size_t bracketed_zone_size(Bytes before, Bytes rest)
{
    Bytes offset = scan_from(before, before.len - MIN(before.len, strlen("GMT+0200")));
    size_t close = scan_find(rest, ")");
    return scan_take_any(&offset, SCAN_LIST("GMT+", "GMT-")) && scan_count_digits(offset) == 4 &&
                   close < rest.len
               ? close + 1
               : 0;
}

size_t date_zone_name_size(Bytes before, Bytes rest)
{
    rest = scan_until(rest, ZONE_NAME_BYTES_MAX);
    if (scan_starts(rest, " ("))
        return bracketed_zone_size(before, rest);
    for (Bytes words = rest; scan_take(&words, " ") && g_ascii_isupper(scan_at(words, 0));) {
        if (scan_take_any(&words,
                          SCAN_LIST("Standard Time", "Summer Time", "Daylight Time", "Mean Time")))
            return rest.len - words.len;
        while (g_ascii_isalpha(scan_at(words, 0)))
            words = scan_from(words, 1);
    }
    return 0;
}

size_t date_half_day_size(Bytes rest)
{
    Bytes after = rest;
    scan_take_any(&after, SCAN_LIST(" ", "\u202f", "\u00a0"));
    return scan_take_any(&after, SCAN_LIST("AM", "PM", "am", "pm", "a.m.", "p.m.")) &&
                   !g_ascii_isalnum(scan_at(after, 0)) && scan_at(after, 0) != '_'
               ? rest.len - after.len
               : 0;
}
