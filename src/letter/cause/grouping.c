/* letter/cause/grouping.c: splits a cause by the values of fields. */
#include "letter/cause/grouping.h"

#include "base/digest.h"
#include "letter/cause/cause.h"

enum {
    SHOWN_VALUE_BYTES_MAX = 100,
    SHOWN_BYTES_MAX = 500
};

/* The fields that a letter has. */
typedef struct {
    const Field *field;
    Bytes value;
} Found;

typedef struct {
    Found *items;
    size_t count;
} FoundList;

static bool has_field(const FoundList *found, const Field *field)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].field->kind == field->kind &&
            g_str_equal(found->items[i].field->name, field->name))
            return true;
    return false;
}

static FoundList read_fields(Arena *arena, const Grouping *grouping, const Letter *letter,
                             const Cause *cause)
{
    FoundList found = {0};
    g_auto(BodyView) view = {.decoders = grouping->items->fields->decoders, .letter = letter};
    for (size_t i = 0; i < grouping->count; i++) {
        const GroupingRule *rule = &grouping->items[i];
        if (query_decide_with_cause(rule->query, &view, cause) != TRUTH_YES)
            continue;
        for (const Field *field = rule->fields; field < rule->fields + rule->by.count; field++) {
            Bytes value;
            if (!has_field(&found, field) &&
                field_find_canonical(arena, field, &view, &value) == TRUTH_YES)
                ARENA_APPEND(arena, found.items, found.count, ((Found){field, value}));
        }
    }
    return found;
}

/* A key counts as the field that it stands for, so renaming it changes no id. */
static const char *id_with(Arena *arena, const char *id, const Found *found)
{
    uint8_t kind = (uint8_t)found->field->kind;
    Digest digest = DIGEST_OF(bytes_of_string(id), bytes_of(&kind, 1),
                              bytes_of_string(found->field->name), found->value);
    return bytes_to_hex(arena, bytes_of(digest.bytes, CAUSE_ID_BYTES));
}

static const char *show(Arena *arena, const Found *found)
{
    char *value = bytes_to_text(arena, bytes_slice(found->value, 0, SHOWN_VALUE_BYTES_MAX));
    for (char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return arena_printf(arena, "[%s=%s%s]", found->field->text, value,
                        found->value.len > SHOWN_VALUE_BYTES_MAX ? "…" : "");
}

Cause *grouping_cause_of(Arena *arena, const Grouping *grouping, const Letter *letter)
{
    Cause *cause = cause_of(arena, letter);
    if (grouping->count == 0)
        return cause;
    /* A letter with two parts got its cause from the report alone. */
    Letter reported = *letter;
    if (letter->reported_message)
        reported.message = letter->reported_message;
    FoundList found = read_fields(arena, grouping, &reported, cause);
    if (found.count == 0)
        return cause;

    g_autoptr(GString) pattern = g_string_new(NULL);
    for (size_t i = 0; i < found.count; i++) {
        cause->id = id_with(arena, cause->id, &found.items[i]);
        if (pattern->len < SHOWN_BYTES_MAX)
            g_string_append_printf(pattern, "%s ", show(arena, &found.items[i]));
    }
    g_string_append(pattern, cause->pattern);
    cause->pattern = arena_strdup(arena, g_strchomp(pattern->str));
    return cause;
}
