/* config/changes.c: walks two configs beside the tables of settings. It compares values as they
 * were read, so that 60s is 1m, and a secret file with new content is a change. */
#include "config/changes.h"

#include "config/sections.h"

#include <string.h>

typedef struct {
    Arena *arena;
    TextList keys;
} Changes;

static bool texts_equal(const TextList *a, const TextList *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = g_str_equal(a->items[i], b->items[i]);
    return equal;
}

static bool options_equal(const OptionList *a, const OptionList *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = g_strcmp0(a->items[i].value, option_value(*b, a->items[i].name)) == 0;
    return equal;
}

static void add_key(Changes *changes, const char *key)
{
    ARENA_APPEND(changes->arena, changes->keys.items, changes->keys.count, key);
}

static void compare_section(Changes *changes, const Section *section, const char *prefix,
                            const char *a, const char *b);

static bool lists_equal(Arena *arena, const Section *section, const ItemList *a, const ItemList *b)
{
    Changes inner = {.arena = arena};
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        compare_section(&inner, section, "", a->items + i * section->size,
                        b->items + i * section->size);
    return a->count == b->count && inner.keys.count == 0;
}

static const char *name_of(const void *item)
{
    return *(const char *const *)item;
}

static const char *find_named(const Section *section, const ItemList *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (g_str_equal(name_of(list->items + i * section->size), name))
            return list->items + i * section->size;
    return NULL;
}

static void compare_named(Changes *changes, const Section *section, const char *key,
                          const ItemList *a, const ItemList *b)
{
    Arena *arena = changes->arena;
    for (size_t i = 0; i < a->count; i++) {
        const char *item = a->items + i * section->size;
        const char *other = find_named(section, b, name_of(item));
        if (other)
            compare_section(changes, section, arena_printf(arena, "%s.%s.", key, name_of(item)),
                            item, other);
        else
            add_key(changes, arena_printf(arena, "%s.%s", key, name_of(item)));
    }
    for (size_t i = 0; i < b->count; i++) {
        const char *name = name_of(b->items + i * section->size);
        if (!find_named(section, a, name))
            add_key(changes, arena_printf(arena, "%s.%s", key, name));
    }
}

static void compare_setting(Changes *changes, const Setting *setting, const char *key,
                            const void *a, const void *b)
{
    bool equal = true;
    switch (setting->kind) {
    case SETTING_TEXT:
    case SETTING_PATH:
    case SETTING_ADDRESS:
    case SETTING_HTTP_URL:
        equal = g_strcmp0(*(const char *const *)a, *(const char *const *)b) == 0;
        break;
    case SETTING_BOOL:
        equal = *(const bool *)a == *(const bool *)b;
        break;
    case SETTING_COUNT:
    case SETTING_SIZE:
    case SETTING_DURATION:
        equal = *(const int64_t *)a == *(const int64_t *)b;
        break;
    case SETTING_REAL:
        equal = *(const double *)a == *(const double *)b;
        break;
    case SETTING_CHOICE:
    case SETTING_CHOICES:
        equal = *(const unsigned *)a == *(const unsigned *)b;
        break;
    case SETTING_TEXTS:
        equal = texts_equal(a, b);
        break;
    case SETTING_OPTIONS:
        equal = options_equal(a, b);
        break;
    case SETTING_LIST:
        equal = lists_equal(changes->arena, setting->section, a, b);
        break;
    case SETTING_SECTION:
        compare_section(changes, setting->section, arena_printf(changes->arena, "%s.", key), a, b);
        break;
    case SETTING_NAMED:
        compare_named(changes, setting->section, key, a, b);
        break;
    }
    if (!equal)
        add_key(changes, key);
}

static void compare_section(Changes *changes, const Section *section, const char *prefix,
                            const char *a, const char *b)
{
    for (const Setting *setting = section->settings; setting->key; setting++)
        if (!setting->reloads)
            compare_setting(changes, setting,
                            arena_printf(changes->arena, "%s%s", prefix, setting->key),
                            a + setting->offset, b + setting->offset);
}

TextList config_changes_needing_restart(Arena *arena, const Config *running, const Config *loaded)
{
    Changes changes = {.arena = arena};
    compare_section(&changes, &root_section, "", (const char *)running, (const char *)loaded);
    add_key(&changes, NULL);
    changes.keys.count--;
    return changes.keys;
}
