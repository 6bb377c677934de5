/* search/explain/wording.c: spelling names and values so that a query takes them literally. */
#include "search/explain/wording.h"

#include "letter/quotes.h"

#include <string.h>

/* Whether it is the same to a query, and to a shell, with and without quotes. */
static bool is_plain(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isalnum(text.data[i]) && (!text.data[i] || !strchr("_-./@+", text.data[i])))
            return false;
    return text.len > 0 && !bytes_contain(text, BYTES(".."));
}

/* What a terminal would not show as it is, or would end a shell's quotes, is written as bytes. */
static const char *spell(Arena *arena, Bytes text)
{
    if (is_plain(text))
        return arena_copy(arena, text.data, text.len);
    g_autoptr(GString) spelt = g_string_new(NULL);
    for (const char *at = quote_write(arena, text); *at != '\0';) {
        gunichar character = g_utf8_get_char(at);
        bool is_shown = character == ' ' || (g_unichar_isgraph(character) && character != '\'' &&
                                             !g_unichar_isspace(character));
        for (const char *end = g_utf8_next_char(at); at < end; at++)
            g_string_append_printf(spelt, is_shown ? "%c" : "\\x%02x", (uint8_t)*at);
    }
    return arena_strdup(arena, spelt->str);
}

static const char *spell_field(Arena *arena, const char *field)
{
    size_t prefix = field_prefix_size(field);
    return arena_printf(arena, "%.*s%s", (int)prefix, field,
                        spell(arena, bytes_of_string(field + prefix)));
}

static const char *term_of_time(Arena *arena, const char *range)
{
    const char *dots = strstr(range, "..");
    if (dots)
        return arena_printf(arena, "since:%.*s until:%s", (int)(dots - range), range, dots + 2);
    return *range == '<' ? arena_printf(arena, "until:%s", range + 1)
                         : arena_printf(arena, "since:%s", range + 2);
}

static const char *term_of(Arena *arena, const Lead *lead)
{
    const char *field = spell_field(arena, lead->topic->name);
    const char *value = (const char *)lead->value.data;
    if (lead->topic->kind == TOPIC_UNDECODED)
        return "is:undecoded";
    if (lead->topic->kind == TOPIC_TIME)
        return term_of_time(arena, value);
    switch (lead->kind) {
    case FINDING_KIND__FINDING_KIND_MISSING:
        return arena_printf(arena, "-has:%s", field);
    case FINDING_KIND__FINDING_KIND_PRESENT:
        return arena_printf(arena, "has:%s", field);
    case FINDING_KIND__FINDING_KIND_TYPE:
        return arena_printf(arena, "has-%s:%s", value, field);
    case FINDING_KIND__FINDING_KIND_RANGE:
        return arena_printf(arena, "%s:%s", field, value);
    default:
        return lead->is_by_number ? arena_printf(arena, "%s:=%s", field, value)
                                  : arena_printf(arena, "%s:%s", field, spell(arena, lead->value));
    }
}

ExplainFinding *wording_of(Arena *arena, const Lead *lead, bool has_baseline)
{
    ExplainFinding *finding = PROTO_NEW(arena, explain_finding);
    finding->field = arena_strdup(arena, lead->topic->name);
    finding->value = bytes_to_text(arena, lead->value);
    finding->kind = lead->kind;
    finding->missing = lead->kind == FINDING_KIND__FINDING_KIND_MISSING;
    finding->share = contrast_share(&lead->contrast, SIDE_SELECTION);
    finding->term = term_of(arena, lead);
    if (has_baseline) {
        finding->baseline_share_value_case = EXPLAIN_FINDING__BASELINE_SHARE_VALUE_BASELINE_SHARE;
        finding->baseline_share = contrast_share(&lead->contrast, SIDE_BASELINE);
    }
    return finding;
}
