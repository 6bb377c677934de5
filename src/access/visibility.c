/* access/visibility.c: queries, under a caller's masks. */
#include "access/visibility.h"

#include "access/masks/letter.h"
#include "access/masks/paths.h"

Visibility visibility_of(const Caller *caller, const Config *config)
{
    bool is_masked = caller->role == ROLE_SUPPORT && config->masks.count > 0;
    return (Visibility){caller->scope, is_masked ? config : NULL};
}

const char *visibility_key(Arena *arena, Visibility visibility)
{
    g_autoptr(GString) key = g_string_new(visibility.scope ? "teams" : "all");
    for (size_t i = 0; visibility.scope && i < visibility.scope->count; i++)
        g_string_append_printf(key, "\n%s/%s", visibility.scope->patterns[i].broker,
                               visibility.scope->patterns[i].queue);
    for (size_t i = 0; visibility.masking && i < visibility.masking->masks.count; i++)
        g_string_append_printf(key, "\t%s", visibility.masking->masks.items[i].field.text);
    return arena_strdup(arena, key->str);
}

Truth visibility_decide(Visibility visibility, const Query *query, BodyView *view)
{
    if (!visibility.masking)
        return query_decide(query, view);
    g_autoptr(Arena) arena = arena_new();
    g_auto(BodyView) masked =
        query_view(query, letter_masked(arena, visibility.masking, view->letter));
    return query_decide(query, &masked);
}

/* That a masked field is there is no secret. */
static bool check_field(Visibility visibility, const Field *field, bool asks_presence, Error *err)
{
    for (size_t i = 0; visibility.masking && i < visibility.masking->masks.count; i++) {
        MaskReach reach = mask_reach(&visibility.masking->masks.items[i].field, field);
        if (reach == MASK_HOLDS_FIELD || (reach == MASK_IS_FIELD && !asks_presence))
            return error_set(err, ERROR_FORBIDDEN,
                             "%s%.100s is masked, so using it needs the operator role",
                             field->key ? "key." : "", field->key ? field->key->name : field->text);
    }
    return true;
}

bool visibility_check_field(Visibility visibility, const Field *field, Error *err)
{
    return check_field(visibility, field, false, err);
}

bool visibility_check_query(Visibility visibility, const Query *query, Error *err)
{
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        for (size_t i = 0; i < term->value_count; i++) {
            const TermValue *value = &term->values[i];
            bool asks_presence = term->kind == TERM_HAS && !value->json_type;
            if (value->field.text && !check_field(visibility, &value->field, asks_presence, err))
                return false;
        }
    }
    return true;
}
