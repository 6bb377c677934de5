/* config/config.c: lays the variables and the flags over the file. */
#include "base/text/nearest.h"
#include "config/sections.h"

#include <string.h>

typedef struct {
    Arena *arena;
    OptionList flags;
    char **environment;
    const char **names; /* Of every setting that a flag can hold. */
    size_t name_count;
} Overlay;

/* NULL when it is not set, or is empty. */
static const char *variable(char **environment, const char *name)
{
    const char *value = g_environ_getenv(environment, name);
    return value && *value ? value : NULL;
}

static char *flag_spelling(Arena *arena, const char *name)
{
    return g_strdelimit(arena_printf(arena, "--%s", name), "._", '-');
}

/* The flag's or the variable's value for a setting such as "tls.cert_file", or NULL. */
static ConfigNode *override_of(Overlay *overlay, const char *name)
{
    ARENA_APPEND(overlay->arena, overlay->names, overlay->name_count, name);
    g_autofree char *capitals = g_strdelimit(g_ascii_strup(name, -1), ".", '_');
    const char *variable_name = arena_printf(overlay->arena, "DLO_%s", capitals);
    const char *flag = option_value(overlay->flags, name);
    const char *text = flag ? flag : variable(overlay->environment, variable_name);
    if (!text) {
        variable_name = arena_printf(overlay->arena, "%s_FILE", variable_name);
        const char *path = variable(overlay->environment, variable_name);
        if (!path)
            return NULL;
        text = arena_printf(overlay->arena, "${file:%s}", path);
    }
    ConfigNode *node = ARENA_NEW(overlay->arena, ConfigNode, 1);
    node->kind = NODE_TEXT;
    node->place = flag ? flag_spelling(overlay->arena, name) : variable_name;
    node->text = arena_strdup(overlay->arena, text);
    return node;
}

static void put_child(Arena *arena, ConfigNode *map, const char *key, ConfigNode *child)
{
    ConfigNode *written = config_node_child(map, key);
    child->key = key;
    if (written) {
        *written = *child;
    } else if (map->kind == NODE_MAP || map->kind == NODE_EMPTY) {
        map->kind = NODE_MAP;
        ARENA_APPEND(arena, map->children, map->count, child);
    }
}

static void lay_over(Overlay *overlay, const Section *section, const char *prefix, ConfigNode *map)
{
    Arena *arena = overlay->arena;
    for (const Setting *setting = section->settings; setting->key; setting++) {
        const char *name = arena_printf(arena, "%s%s", prefix, setting->key);
        ConfigNode *child = setting_is_plain(setting) ? override_of(overlay, name) : NULL;
        if (child)
            put_child(arena, map, setting->key, child);
        if (setting->kind != SETTING_SECTION)
            continue;
        ConfigNode *written = config_node_child(map, setting->key);
        child = written ? written : ARENA_NEW(arena, ConfigNode, 1);
        lay_over(overlay, setting->section, arena_printf(arena, "%s.", name), child);
        if (!written && child->count > 0) {
            child->place = name;
            put_child(arena, map, setting->key, child);
        }
    }
}

static bool apply_overrides(Overlay *overlay, ConfigNode *root, Error *err)
{
    lay_over(overlay, &root_section, "", root);
    ARENA_APPEND(overlay->arena, overlay->names, overlay->name_count, NULL);
    for (size_t i = 0; i < overlay->flags.count; i++) {
        const char *name = overlay->flags.items[i].name;
        if (!g_strv_contains(overlay->names, name))
            return error_set(err, ERROR_INVALID, "%s: unknown setting; %s", name,
                             nearest_advice(overlay->arena, name, overlay->names));
    }
    if (!option_value(overlay->flags, "data_dir"))
        return true;
    if (option_value(overlay->flags, "database"))
        return error_set(err, ERROR_INVALID, "give --database or --data-dir, not both");
    /* Only the flag does this: an image's DLO_DATA_DIR must not hide its user's database. */
    ConfigNode *database = config_node_child(root, "database");
    if (database)
        database->kind = NODE_EMPTY;
    return true;
}

static const char *default_data_dir(Arena *arena, char **environment)
{
    const char *data_home = variable(environment, "XDG_DATA_HOME");
    if (data_home && g_path_is_absolute(data_home))
        return arena_printf(arena, "%s/dlo", data_home);
    const char *home = variable(environment, "HOME");
    return arena_printf(arena, "%s/.local/share/dlo", home ? home : g_get_home_dir());
}

bool config_load(Arena *arena, const char *path, OptionList flags, char **environment, Config **out,
                 Error *err)
{
    ConfigNode *root = &(ConfigNode){.kind = NODE_MAP, .place = "settings"};
    path = path ? path : variable(environment, "DLO_CONFIG");
    if (path && !config_node_read(arena, path, &root, err))
        return false;
    Overlay overlay = {.arena = arena, .flags = flags, .environment = environment};
    Config *config = ARENA_NEW(arena, Config, 1);
    config->keys.decoders = &config->decoders;
    config->decoders.matches = query_matches;
    if (!apply_overrides(&overlay, root, err) ||
        !config_bind(arena, root, environment, config, err))
        return false;
    config->decoders.fingerprint = decoders_fingerprint(arena, &config->decoders);
    if (!config->data_dir)
        config->data_dir = default_data_dir(arena, environment);
    *out = config;
    return true;
}

const char *option_value(OptionList options, const char *name)
{
    for (size_t i = options.count; i-- > 0;)
        if (options.items[i].value && strcmp(options.items[i].name, name) == 0)
            return options.items[i].value;
    return NULL;
}
