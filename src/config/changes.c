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
        compare_setting(changes, setting,
                        arena_printf(changes->arena, "%s%s", prefix, setting->key),
                        a + setting->offset, b + setting->offset);
}

TextList config_changes(Arena *arena, const Config *before, const Config *after)
{
    Changes changes = {.arena = arena};
    compare_section(&changes, &root_section, "", (const char *)before, (const char *)after);
    /* The same settings may name a schema file with new content. */
    if (!g_str_equal(before->decoders.fingerprint, after->decoders.fingerprint) &&
        lists_equal(arena, &decoders_section, (const ItemList *)&before->decoders,
                    (const ItemList *)&after->decoders))
        add_key(&changes, "decoders");
    return changes.keys;
}

bool config_brokers_equal(const BrokerConfig *a, const BrokerConfig *b)
{
    g_autoptr(Arena) arena = arena_new();
    Changes changes = {.arena = arena};
    const ItemList *dialects[] = {(const ItemList *)&a->dialects, (const ItemList *)&b->dialects};
    compare_section(&changes, &brokers_section, "", (const char *)a, (const char *)b);
    /* Both the names and the order of dialects count. */
    compare_named(&changes, &dialects_section, "", dialects[0], dialects[1]);
    return changes.keys.count == 0 &&
           lists_equal(arena, &dialects_section, dialects[0], dialects[1]);
}

static size_t field_size(const Setting *setting)
{
    switch (setting->kind) {
    case SETTING_TEXT:
    case SETTING_PATH:
    case SETTING_ADDRESS:
    case SETTING_HTTP_URL:
        return sizeof(const char *);
    case SETTING_BOOL:
        return sizeof(bool);
    case SETTING_COUNT:
    case SETTING_SIZE:
    case SETTING_DURATION:
    case SETTING_REAL:
        return sizeof(int64_t);
    case SETTING_CHOICE:
    case SETTING_CHOICES:
        return sizeof(unsigned);
    case SETTING_SECTION:
        return setting->section->size;
    default:
        return sizeof(ItemList);
    }
}

static void keep_section(Changes *changes, const Section *section, const char *prefix,
                         const char *started, char *loaded)
{
    size_t count_before = changes->keys.count;
    for (const Setting *setting = section->settings; setting->key; setting++) {
        const char *key = arena_printf(changes->arena, "%s%s", prefix, setting->key);
        if (setting->needs_restart) {
            compare_setting(changes, setting, key, started + setting->offset,
                            loaded + setting->offset);
            memcpy(loaded + setting->offset, started + setting->offset, field_size(setting));
        } else if (setting->kind == SETTING_SECTION) {
            keep_section(changes, setting->section, arena_printf(changes->arena, "%s.", key),
                         started + setting->offset, loaded + setting->offset);
        }
    }
    if (section->stays_whole && changes->keys.count > count_before)
        memcpy(loaded, started, section->size);
}

TextList config_keep_until_restart(Arena *arena, const Config *started, Config *loaded)
{
    Changes changes = {.arena = arena};
    keep_section(&changes, &root_section, "", (const char *)started, (char *)loaded);
    return changes.keys;
}
