/* config/setting.c: one text into one field. No message quotes the text, which may be a secret. */
#include "config/setting.h"

#include "base/clock.h"
#include "base/text/nearest.h"
#include "net/url.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    double bytes;
} size_units[] = {
    {"", 1},        {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {"TB", 1e12},   {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
    {"Ki", 0x1p10}, {"Mi", 0x1p20},  {"Gi", 0x1p30},  {"Ti", 0x1p40},
};

bool setting_is_plain(const Setting *setting)
{
    return setting->kind <= SETTING_TEXTS;
}

/* Gives what follows the number, or NULL when there is none. */
static const char *read_decimal(const char *text, double *number)
{
    size_t size = strspn(text, G_CSET_DIGITS ".");
    g_autofree char *digits = g_strndup(text, size);
    char *end = NULL;
    *number = g_ascii_strtod(digits, &end);
    return size > 0 && *end == '\0' ? text + size + strspn(text + size, " ") : NULL;
}

static bool read_size(const char *text, double *bytes)
{
    const char *unit = read_decimal(text, bytes);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(size_units); i++) {
        if (g_ascii_strcasecmp(unit, size_units[i].name) == 0) {
            *bytes = round(*bytes * size_units[i].bytes);
            return true;
        }
    }
    return false;
}

static bool read_duration(const char *text, double *duration_us, Error *err)
{
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, " ", "", 0);
    int64_t exact_us = 0;
    bool valid = duration_parse(joined->str, &exact_us, err);
    *duration_us = (double)exact_us;
    return valid;
}

static bool read_number(SettingKind kind, const char *text, double *number, Error *err)
{
    if (kind == SETTING_SIZE)
        return read_size(text, number) ||
               error_set(err, ERROR_INVALID, "expected a size, such as 512KiB, 16MiB or 1GB");
    if (kind == SETTING_DURATION)
        return read_duration(text, number, err) ||
               error_set(err, ERROR_INVALID,
                         "expected a duration with a unit, such as 500ms, 30s, 5m, 2h or 7d");
    const char *rest = read_decimal(text, number);
    if (kind == SETTING_REAL)
        return (rest && !*rest) ||
               error_set(err, ERROR_INVALID, "expected a number, such as 2 or 1.5");
    /* Refuse what is ambiguous: 010 is octal in YAML 1.1, and 1.000 is a thousand in German. */
    return (rest && !*rest && !strchr(text, '.') && (text[0] != '0' || !text[1])) ||
           error_set(err, ERROR_INVALID, "expected a whole number in plain digits, such as 1000");
}

static double limit_of(const Setting *setting, const char *text)
{
    double limit = 0;
    Error err;
    if (!read_number(setting->kind, text, &limit, &err))
        g_error("a limit of %s: %s", setting->key, err.message);
    return limit;
}

static bool parse_number(const Setting *setting, const char *text, void *field, Error *err)
{
    double number = 0;
    if (!read_number(setting->kind, text, &number, err))
        return false;
    if (setting->least && number < limit_of(setting, setting->least))
        return error_set(err, ERROR_INVALID, "must be at least %s", setting->least);
    if (setting->most && number > limit_of(setting, setting->most))
        return error_set(err, ERROR_INVALID, "must be at most %s", setting->most);
    if (number >= 0x1p53)
        return error_set(err, ERROR_INVALID, "the number is too large");
    if (setting->kind == SETTING_REAL)
        *(double *)field = number;
    else
        *(int64_t *)field = (int64_t)number;
    return true;
}

/* From 1, and 0 when it is none of them. */
static unsigned position_among(const char *const *choices, const char *text)
{
    for (unsigned i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(choices[i], text) == 0)
            return i + 1;
    return 0;
}

static bool parse_bool(const char *text, bool *field, Error *err)
{
    static const char *const words[] = {"true", "false", "yes", "no", "on", "off", "1", "0", NULL};
    unsigned position = position_among(words, text);
    *field = position % 2 == 1;
    return position > 0 || error_set(err, ERROR_INVALID, "expected true or false");
}

static bool parse_choice(Arena *arena, const Setting *setting, const char *text, unsigned *field,
                         Error *err)
{
    unsigned position = position_among(setting->choices, text);
    if (position == 0)
        return error_set(err, ERROR_INVALID, "unknown value; %s",
                         nearest_advice(arena, text, setting->choices));
    *field = setting->kind == SETTING_CHOICE ? position : *field | 1U << (position - 1);
    return true;
}

static bool is_address(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || strpbrk(text, "/ @"))
        return false;
    return (strchr(text, ':') == colon || (text[0] == '[' && colon[-1] == ']')) &&
           g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL);
}

static bool is_http_url(const char *text)
{
    g_autofree char *scheme = scheme_of(text);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return false;
    const char *rest = text + strlen(scheme);
    return g_str_has_prefix(rest, "://") && !strchr("/?#", rest[3]) && !strpbrk(rest, " \t\r\n");
}

bool setting_parse(Arena *arena, const Setting *setting, const char *text, void *field, Error *err)
{
    if (setting->kind == SETTING_ADDRESS && !is_address(text))
        return error_set(err, ERROR_INVALID,
                         "expected HOST:PORT, such as 127.0.0.1:7410, 0.0.0.0:7410 or [::1]:7410");
    if (setting->kind == SETTING_HTTP_URL && !is_http_url(text))
        return error_set(err, ERROR_INVALID, "expected a URL that starts with http:// or https://");
    switch (setting->kind) {
    case SETTING_BOOL:
        return parse_bool(text, field, err);
    case SETTING_COUNT:
    case SETTING_SIZE:
    case SETTING_DURATION:
    case SETTING_REAL:
        return parse_number(setting, text, field, err);
    case SETTING_CHOICE:
    case SETTING_CHOICES:
        return parse_choice(arena, setting, text, field, err);
    default:
        *(const char **)field = text;
        return true;
    }
}
