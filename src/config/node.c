/* config/node.c: a YAML file into nodes that know their line and key. */
#include "config/node.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

typedef struct {
    Arena *arena;
    const char *path;
    const char *folder;
    const char *text;
    size_t size;
    yaml_document_t *document;
    size_t value_count;
} Reader;

ConfigNode *config_node_child(const ConfigNode *map, const char *key)
{
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->children[i]->key, key) == 0)
            return map->children[i];
    return NULL;
}

bool config_node_fail(const ConfigNode *node, Error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(err, ERROR_INVALID, "%s: %s", node->place, problem);
}

bool config_file_read(Arena *arena, const char *path, char **text, size_t *size, Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_INVALID, "cannot read %s: %s", path, g_strerror(errno));
    g_autofree char *buffer = g_malloc(CONFIG_BYTES_MAX + 1);
    *size = fread(buffer, 1, CONFIG_BYTES_MAX + 1, file);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (problem)
        return error_set(err, ERROR_INVALID, "cannot read %s: %s", path, g_strerror(problem));
    if (*size > CONFIG_BYTES_MAX)
        return error_set(err, ERROR_INVALID, "%s is larger than the limit of 1 MiB", path);
    *text = arena_copy(arena, buffer, *size);
    return true;
}

static const char *hint_for(const Reader *reader, size_t line)
{
    g_auto(GStrv) lines = g_strsplit(reader->text, "\n", -1);
    const char *text = line < g_strv_length(lines) ? lines[line] : "";
    if (g_str_has_prefix(text, "```"))
        return "; remove the Markdown fence";
    if (strstr(reader->text, "\u00a0") || strstr(reader->text, "\u3000"))
        return "; the file holds a no-break or full-width space, where YAML needs a plain one";
    if (text[strspn(text, " ")] == '\t')
        return "; indent with spaces, not tabs";
    if (strstr(text, "${") || strchr(text, '*'))
        return "; put a value that holds ${...} or * in quotes";
    return "";
}

static bool refuse_syntax(const Reader *reader, const yaml_parser_t *parser, Error *err)
{
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < reader->size; i++)
            line += reader->text[i] == '\n';
        return error_set(err, ERROR_INVALID, "%s:%zu: %s; save the file as UTF-8 text",
                         reader->path, line + 1, parser->problem);
    }
    const char *context = parser->context
                              ? arena_printf(reader->arena, " %s from line %zu", parser->context,
                                             parser->context_mark.line + 1)
                              : "";
    return error_set(err, ERROR_INVALID, "%s:%zu: not YAML: %s%s%s", reader->path, line + 1,
                     parser->problem, context, hint_for(reader, line));
}

static void start_parser(const Reader *reader, yaml_parser_t *parser)
{
    if (!yaml_parser_initialize(parser))
        g_error("out of memory");
    yaml_parser_set_input_string(parser, (const unsigned char *)reader->text, reader->size);
}

static bool check_size(const Reader *reader, int depth, size_t values, size_t line, Error *err)
{
    if (depth > CONFIG_DEPTH_MAX)
        return error_set(err, ERROR_INVALID, "%s:%zu: nested deeper than the limit of %d levels",
                         reader->path, line + 1, CONFIG_DEPTH_MAX);
    if (values > CONFIG_VALUES_MAX)
        return error_set(err, ERROR_INVALID, "%s:%zu: more than the limit of %d keys and values",
                         reader->path, line + 1, CONFIG_VALUES_MAX);
    return true;
}

/* Runs before loading, which takes libyaml a time that is quadratic in depth and in anchors. */
static bool check_outline(const Reader *reader, Error *err)
{
    g_auto(yaml_parser_t) parser = {0};
    start_parser(reader, &parser);
    int depth = 0;
    int roots = 0;
    for (size_t values = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return refuse_syntax(reader, &parser, err);
        yaml_event_type_t type = event.type;
        size_t line = event.start_mark.line;
        yaml_event_delete(&event);
        if (type == YAML_STREAM_END_EVENT)
            return true;
        bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        roots += type == YAML_DOCUMENT_START_EVENT;
        if (roots > 1 && opens)
            return error_set(err, ERROR_INVALID,
                             "%s:%zu: a second document begins; remove the --- before it",
                             reader->path, line + 1);
        depth += opens - (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        values += opens || type == YAML_SCALAR_EVENT;
        if (!check_size(reader, depth, values, line, err))
            return false;
    }
}

static ConfigNode *node_new(const Reader *reader, yaml_mark_t mark, const char *name)
{
    ConfigNode *node = ARENA_NEW(reader->arena, ConfigNode, 1);
    node->folder = reader->folder;
    node->place = arena_printf(reader->arena, "%s:%zu%s%s", reader->path, mark.line + 1,
                               *name ? ": " : "", name);
    return node;
}

/* Cuts a key at any colon, for `{url:amqp://user:password@host}` makes a key of the secret. */
static char *name_of_child(Arena *arena, const char *parent, const char *key)
{
    int shown = (int)MIN(strcspn(key, ":=@\n"), 64);
    return arena_printf(arena, "%s%s%.*s%s", parent, *parent ? "." : "", shown, key,
                        key[shown] ? "..." : "");
}

static bool convert(Reader *reader, int index, const char *name, int depth, ConfigNode *node,
                    Error *err);

/* `<<: *anchor` lends a map the keys that it lacks. */
static bool merge(Arena *arena, ConfigNode *map, const ConfigNode *lender, Error *err)
{
    if (lender->kind != NODE_MAP)
        return config_node_fail(lender, err, "expected an alias of keys and values");
    for (size_t i = 0; i < lender->count; i++)
        if (!config_node_child(map, lender->children[i]->key))
            ARENA_APPEND(arena, map->children, map->count, lender->children[i]);
    return true;
}

static bool convert_map(Reader *reader, const yaml_node_t *map, const char *name, int depth,
                        ConfigNode *node, Error *err)
{
    const ConfigNode *lender = NULL;
    node->kind = NODE_MAP;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const yaml_node_t *key = yaml_document_get_node(reader->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            return config_node_fail(node_new(reader, key->start_mark, name), err,
                                    "expected a key; put a value that starts with { in quotes");
        const char *text = (const char *)key->data.scalar.value;
        const char *child_name = name_of_child(reader->arena, name, text);
        ConfigNode *child = node_new(reader, key->start_mark, child_name);
        child->key = text;
        bool merges = strcmp(text, "<<") == 0;
        if (config_node_child(node, text) || (merges && lender))
            return config_node_fail(child, err, "set twice; keep one");
        if (!convert(reader, pair->value, merges ? name : child_name, depth + 1, child, err))
            return false;
        if (merges)
            lender = child;
        else
            ARENA_APPEND(reader->arena, node->children, node->count, child);
    }
    return !lender || merge(reader->arena, node, lender, err);
}

static bool convert_list(Reader *reader, const yaml_node_t *list, const char *name, int depth,
                         ConfigNode *node, Error *err)
{
    node->kind = NODE_LIST;
    for (yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++) {
        const char *child_name = arena_printf(reader->arena, "%s[%zu]", name, node->count);
        ConfigNode *child = node_new(
            reader, yaml_document_get_node(reader->document, *item)->start_mark, child_name);
        if (!convert(reader, *item, child_name, depth + 1, child, err))
            return false;
        ARENA_APPEND(reader->arena, node->children, node->count, child);
    }
    return true;
}

static bool convert(Reader *reader, int index, const char *name, int depth, ConfigNode *node,
                    Error *err)
{
    const yaml_node_t *source = yaml_document_get_node(reader->document, index);
    /* Limit the count: nested aliases can expand a small file without bound. */
    if (!check_size(reader, depth, ++reader->value_count, source->start_mark.line, err))
        return false;
    if (source->type == YAML_MAPPING_NODE)
        return convert_map(reader, source, name, depth, node, err);
    if (source->type == YAML_SEQUENCE_NODE)
        return convert_list(reader, source, name, depth, node, err);
    node->text = (const char *)source->data.scalar.value;
    if (strlen(node->text) != source->data.scalar.length)
        return config_node_fail(node, err, "a value cannot hold NUL");
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    bool is_null =
        source->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && g_strv_contains(nulls, node->text);
    node->kind = is_null ? NODE_EMPTY : NODE_TEXT;
    return true;
}

/* Moves each scalar into the arena once, however many aliases it has. */
static void keep_texts(Arena *arena, ConfigNode *node, GHashTable *kept)
{
    const char **texts[] = {&node->key, &node->text};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (*texts[i] && !g_hash_table_contains(kept, *texts[i]))
            g_hash_table_insert(kept, (char *)*texts[i], arena_strdup(arena, *texts[i]));
        *texts[i] = g_hash_table_lookup(kept, *texts[i]);
    }
    for (size_t i = 0; i < node->count; i++)
        keep_texts(arena, node->children[i], kept);
}

bool config_node_parse(Arena *arena, const char *path, Bytes text, ConfigNode **root, Error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(yaml_document_t) document = {0};
    Reader reader = {arena, path, arena_strdup(arena, folder), .document = &document};
    if (text.len > CONFIG_BYTES_MAX)
        return error_set(err, ERROR_INVALID, "%s is larger than the limit of 1 MiB", path);
    reader.text = arena_copy(arena, text.data, text.len);
    reader.size = text.len;
    if (!check_outline(&reader, err))
        return false;
    g_auto(yaml_parser_t) parser = {0};
    start_parser(&reader, &parser);
    if (!yaml_parser_load(&parser, &document))
        return refuse_syntax(&reader, &parser, err);

    ConfigNode *node = node_new(&reader, (yaml_mark_t){0}, "");
    if (yaml_document_get_root_node(&document) && !convert(&reader, 1, "", 0, node, err))
        return false;
    if (node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return config_node_fail(node, err, "expected keys and values, such as `grpc: HOST:PORT`");
    node->kind = NODE_MAP;
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    keep_texts(arena, node, kept);
    *root = node;
    return true;
}

bool config_node_read(Arena *arena, const char *path, ConfigNode **root, Error *err)
{
    char *text = NULL;
    size_t size = 0;
    return config_file_read(arena, path, &text, &size, err) &&
           config_node_parse(arena, path, bytes_of(text, size), root, err);
}
