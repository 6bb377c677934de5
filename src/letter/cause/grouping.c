/* letter/cause/grouping.c: splits a cause by the values of fields. */
#include "letter/cause/grouping.h"

#include "base/digest.h"
#include "letter/cause/cause.h"

enum {
    SHOWN_VALUE_BYTES_MAX = 100,
    SHOWN_BYTES_MAX = 500
};

/* A field that a letter has, or may have. */
typedef struct {
    const Field *field;
    bool is_unknown; /* The body could not be decoded. */
    Bytes value;
} Found;

typedef struct {
    Found *items;
    size_t count;
} FoundList;

/* A key counts as the field that it stands for, so renaming it changes no id. */
static const char *definition_of(const Field *field)
{
    return field->key ? field->key->field.text : field->text;
}

static bool has_field(const FoundList *found, const Field *field)
{
    for (size_t i = 0; i < found->count; i++)
        if (g_str_equal(definition_of(found->items[i].field), definition_of(field)))
            return true;
    return false;
}

/* A rule that may match counts, as splitting is the lesser mistake. */
static FoundList read_fields(Arena *arena, const Grouping *grouping, BodyView *view,
                             const Cause *cause)
{
    FoundList found = {0};
    for (size_t i = 0; i < grouping->count; i++) {
        const GroupingRule *rule = &grouping->items[i];
        if (query_decide_with_cause(rule->query, view, cause) == TRUTH_NO)
            continue;
        for (const Field *field = rule->fields; field < rule->fields + rule->by.count; field++) {
            Bytes value = {0};
            Truth has = field_find_canonical(arena, field, view, &value);
            if (has != TRUTH_NO && !has_field(&found, field))
                ARENA_APPEND(arena, found.items, found.count,
                             ((Found){field, has == TRUTH_UNKNOWN, value}));
        }
    }
    return found;
}

static const char *id_with(Arena *arena, const char *id, const Found *found)
{
    Digest digest = DIGEST_OF(bytes_of_string(id), bytes_of_string(definition_of(found->field)),
                              found->is_unknown ? BYTES("unknown") : BYTES("value"),
                              found->is_unknown ? BYTES("") : found->value);
    return bytes_to_hex(arena, bytes_of(digest.bytes, CAUSE_ID_BYTES));
}

static const char *show(Arena *arena, const Found *found)
{
    if (found->is_unknown)
        return arena_printf(arena, "[%s is undecoded]", found->field->text);
    char *value = bytes_to_text(arena, bytes_slice(found->value, 0, SHOWN_VALUE_BYTES_MAX));
    for (char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return arena_printf(arena, "[%s=%s%s]", found->field->text, value,
                        found->value.len > SHOWN_VALUE_BYTES_MAX ? "…" : "");
}

static void split(Arena *arena, Cause *cause, FoundList found)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (size_t i = 0; i < found.count; i++) {
        cause->id = id_with(arena, cause->id, &found.items[i]);
        if (pattern->len < SHOWN_BYTES_MAX)
            g_string_append_printf(pattern, "%s ", show(arena, &found.items[i]));
    }
    g_string_append(pattern, cause->pattern);
    cause->pattern = arena_strdup(arena, g_strchomp(pattern->str));
}

Cause *grouping_decide(Arena *arena, const Grouping *grouping, const Letter *letter, bool may_wait,
                       bool *awaits_schema)
{
    Cause *cause = cause_of(arena, letter);
    *awaits_schema = false;
    if (grouping->count == 0)
        return cause;
    /* A letter with two parts got its cause from the report alone. */
    Letter reported = *letter;
    if (letter->reported_message)
        reported.message = letter->reported_message;
    g_auto(BodyView) view = {grouping->items->fields->decoders, &reported, .may_wait = may_wait};
    FoundList found = read_fields(arena, grouping, &view, cause);
    if (found.count > 0)
        split(arena, cause, found);
    *awaits_schema = view.is_decoded && view.decoded.awaits_schema;
    return cause;
}

Cause *grouping_cause_of(Arena *arena, const Grouping *grouping, const Letter *letter)
{
    bool awaits_schema = false;
    return grouping_decide(arena, grouping, letter, false, &awaits_schema);
}
