/* config/bind.c: walks the nodes beside the tables of settings, and fills the structs. */
#include "base/text/nearest.h"
#include "config/expand.h"
#include "config/sections.h"

#include <string.h>

typedef struct {
    const Section *section;
    const ConfigNode *node;
    void *item;
} PendingCheck;

typedef struct {
    Arena *arena;
    char **environment;
    bool is_literal;
    PendingCheck *checks;
    size_t check_count;
} Binder;

static bool blame(const ConfigNode *node, Error *err)
{
    err->code = ERROR_INVALID;
    return error_wrap(err, "%s", node->place);
}

bool section_blame(const SectionCheck *check, const char *key, Error *err)
{
    const ConfigNode *child = key ? config_node_child(check->node, key) : NULL;
    return blame(child ? child : check->node, err);
}

bool section_refuse(const SectionCheck *check, const char *key, Error *err, const char *problem)
{
    error_set(err, ERROR_INVALID, "%s", problem);
    return section_blame(check, key, err);
}

static bool read_text(const Binder *binder, const ConfigNode *node, const char **text, Error *err)
{
    if (node->kind == NODE_EMPTY)
        return config_node_fail(node, err, "a value is missing");
    if (node->kind != NODE_TEXT)
        return config_node_fail(node, err, "expected one value, not %s",
                                node->kind == NODE_LIST ? "a list" : "keys and values");
    *text = node->text;
    return binder->is_literal ||
           config_expand(binder->arena, node, binder->environment, text, err) || blame(node, err);
}

/* An empty value is refused, so that an empty ${DATABASE_URL} never means another database. */
static bool read_filled_text(const Binder *binder, const ConfigNode *node, const char **text,
                             Error *err)
{
    return read_text(binder, node, text, err) &&
           (**text != '\0' || config_node_fail(node, err, "the value is empty"));
}

static bool bind_scalar(const Binder *binder, const Setting *setting, const ConfigNode *node,
                        void *field, Error *err)
{
    const char *text = NULL;
    if (!read_filled_text(binder, node, &text, err))
        return false;
    if (setting->kind == SETTING_PATH)
        text = config_resolve_path(binder->arena, node, binder->environment, text);
    return setting_parse(binder->arena, setting, text, field, err) || blame(node, err);
}

/* Wherever a list is expected, one text stands for the items between its commas. */
static bool bind_words(const Binder *binder, const Setting *setting, const ConfigNode *node,
                       bool split, void *field, Error *err)
{
    const char *text = NULL;
    if (!read_filled_text(binder, node, &text, err))
        return false;
    g_auto(GStrv) words = g_strsplit(text, ",", split ? -1 : 1);
    for (size_t i = 0; words[i]; i++) {
        const char *word = arena_strdup(binder->arena, split ? g_strstrip(words[i]) : words[i]);
        TextList *list = field;
        if (*word == '\0')
            return config_node_fail(node, err, "an item between commas is empty");
        if (setting->kind == SETTING_TEXTS)
            ARENA_APPEND(binder->arena, list->items, list->count, word);
        else if (!setting_parse(binder->arena, setting, word, field, err))
            return blame(node, err);
    }
    return true;
}

static bool bind_texts(const Binder *binder, const Setting *setting, const ConfigNode *node,
                       void *field, Error *err)
{
    if (node->kind == NODE_MAP)
        return config_node_fail(node, err, "expected a list, such as [a, b]");
    if (node->kind == NODE_TEXT)
        return bind_words(binder, setting, node, true, field, err);
    for (size_t i = 0; i < node->count; i++)
        if (!bind_words(binder, setting, node->children[i], false, field, err))
            return false;
    return true;
}

static bool bind_options(const Binder *binder, const ConfigNode *node, OptionList *options,
                         Error *err)
{
    if (node->kind != NODE_MAP)
        return config_node_fail(node, err, "expected keys and values, such as {name: value}");
    *options = (OptionList){ARENA_NEW(binder->arena, Option, node->count), node->count};
    for (size_t i = 0; i < node->count; i++) {
        if (node->children[i]->kind == NODE_EMPTY)
            return config_node_fail(node->children[i], err,
                                    "a value is missing; write `key: value`, with the space");
        options->items[i].name = node->children[i]->key;
        if (!read_text(binder, node->children[i], &options->items[i].value, err))
            return false;
    }
    return true;
}

static bool bind_section(Binder *binder, const Section *section, const ConfigNode *node, char *item,
                         Error *err);

static bool check_unique(const Section *section, const ConfigNode *node, const ItemList *earlier,
                         Error *err)
{
    const char *item = earlier->items + earlier->count * section->size;
    for (const Setting *setting = section->settings; setting->key; setting++) {
        for (size_t i = 0; setting->unique && i < earlier->count; i++) {
            const char *other = earlier->items + i * section->size;
            const char *text = *(const char *const *)(item + setting->offset);
            if (text && g_strcmp0(text, *(const char *const *)(other + setting->offset)) == 0)
                return config_node_fail(node, err, "has the same `%s` as item [%zu]", setting->key,
                                        i);
        }
    }
    return true;
}

static bool check_name(const ConfigNode *node, Error *err)
{
    bool valid = *node->key != '\0';
    for (const char *at = node->key; *at != '\0'; at = g_utf8_next_char(at))
        valid = valid && (g_unichar_isalnum(g_utf8_get_char(at)) || strchr("._-", *at));
    return valid || config_node_fail(node, err, "a name is made of letters, digits, . _ and -");
}

static bool bind_items(Binder *binder, const Setting *setting, const ConfigNode *node, void *field,
                       Error *err)
{
    const Section *section = setting->section;
    bool named = setting->kind == SETTING_NAMED;
    if (named && node->kind != NODE_MAP)
        return config_node_fail(node, err, "expected a name for each, as in `NAME: ...`");
    bool lone = (node->kind == NODE_TEXT && section->shorthand) ||
                (node->kind == NODE_MAP && section->lone_map);
    if (!named && !lone && node->kind != NODE_LIST)
        return config_node_fail(node, err, "expected a list; start each item with `- `");
    size_t count = lone ? 1 : node->count;
    ItemList list = {arena_alloc(binder->arena, count, section->size), 0};
    for (; list.count < count; list.count++) {
        const ConfigNode *child = lone ? node : node->children[list.count];
        char *item = list.items + list.count * section->size;
        if (named && !section->any_name && !check_name(child, err))
            return false;
        if (named)
            *(const char **)item = child->key;
        if (!bind_section(binder, section, child, item, err) ||
            !check_unique(section, child, &list, err))
            return false;
    }
    memcpy(field, &list, sizeof list);
    return true;
}

static bool bind_setting(Binder *binder, const Setting *setting, const ConfigNode *node,
                         void *field, Error *err)
{
    switch (setting->kind) {
    case SETTING_CHOICES:
    case SETTING_TEXTS:
        return bind_texts(binder, setting, node, field, err);
    case SETTING_OPTIONS:
        return bind_options(binder, node, field, err);
    case SETTING_SECTION:
        return bind_section(binder, setting->section, node, field, err);
    case SETTING_LIST:
    case SETTING_NAMED:
        return bind_items(binder, setting, node, field, err);
    default:
        return bind_scalar(binder, setting, node, field, err);
    }
}

static void bind_default(Binder *binder, const Setting *setting, char *field)
{
    ConfigNode node = {NODE_TEXT, .place = setting->key, .text = setting->fallback};
    Error err;
    if (setting->fallback && !bind_setting(binder, setting, &node, field, &err))
        g_error("the default of %s", err.message);
    if (setting->kind == SETTING_SECTION)
        for (const Setting *inner = setting->section->settings; inner->key; inner++)
            bind_default(binder, inner, field + inner->offset);
}

bool config_check_keys(Arena *arena, const Section *section, const ConfigNode *node, Error *err)
{
    const char **keys = NULL;
    size_t count = 0;
    for (const Setting *setting = section->settings; setting->key; setting++)
        ARENA_APPEND(arena, keys, count, setting->key);
    ARENA_APPEND(arena, keys, count, NULL);
    for (size_t i = 0; i < node->count; i++) {
        const ConfigNode *child = node->children[i];
        if (strchr(child->key, ':'))
            return config_node_fail(child, err, "a space must follow the colon");
        if (!g_strv_contains(keys, child->key))
            return config_node_fail(child, err, "unknown key; %s",
                                    nearest_advice(arena, child->key, keys));
    }
    return true;
}

static bool bind_section(Binder *binder, const Section *section, const ConfigNode *node, char *item,
                         Error *err)
{
    bool lone = node->kind == NODE_TEXT && section->shorthand;
    if (!lone && node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return config_node_fail(node, err, "expected keys and values, such as `%s: ...`",
                                section->settings[0].key);
    if (!config_check_keys(binder->arena, section, node, err))
        return false;
    for (const Setting *setting = section->settings; setting->key; setting++) {
        const ConfigNode *child =
            lone && setting == section->settings ? node : config_node_child(node, setting->key);
        bool given = child && child->kind != NODE_EMPTY;
        if (!given && setting->required)
            return config_node_fail(node, err, "`%s` is missing: %s", setting->key, setting->help);
        if (!given)
            bind_default(binder, setting, item + setting->offset);
        else if (!bind_setting(binder, setting, child, item + setting->offset, err))
            return false;
    }
    if (section->check)
        ARENA_APPEND(binder->arena, binder->checks, binder->check_count,
                     ((PendingCheck){section, node, item}));
    return true;
}

static bool bind_and_check(Binder binder, const Section *section, const ConfigNode *root,
                           Config *config, Error *err)
{
    Arena *arena = binder.arena;
    if (!bind_section(&binder, section, root, (char *)config, err))
        return false;
    for (size_t i = 0; i < binder.check_count; i++) {
        const PendingCheck *pending = &binder.checks[i];
        if (!pending->section->check(&(SectionCheck){arena, config, pending->node}, pending->item,
                                     err))
            return false;
    }
    return true;
}

bool config_bind(Arena *arena, const ConfigNode *root, char **environment, Config *config,
                 Error *err)
{
    return bind_and_check((Binder){.arena = arena, .environment = environment}, &root_section, root,
                          config, err);
}

bool config_bind_literally(Arena *arena, const Section *section, const ConfigNode *root,
                           Config *config, Error *err)
{
    return bind_and_check((Binder){.arena = arena, .is_literal = true}, section, root, config, err);
}
