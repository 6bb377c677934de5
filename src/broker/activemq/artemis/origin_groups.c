/* broker/activemq/artemis/origin_groups.c: splits the queue by one property after another. */
#include "broker/activemq/artemis/origin_groups.h"

#include "broker/activemq/dialects.h"

#include <jansson.h>
#include <stdlib.h>

/* How Artemis names the messages that lack the property. */
#define NO_VALUE "null"

typedef struct {
    Artemis *artemis;
    const char *queue;
    Arena *arena;
} Splitter;

static const char *quote(Arena *arena, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "'", "''", 0);
    return arena_printf(arena, "'%s'", quoted->str);
}

static OriginGroup narrow(Arena *arena, OriginGroup group, const char *property, const char *value)
{
    const char *test = "IS NULL";
    if (!g_str_equal(value, NO_VALUE)) {
        bool is_number = g_str_equal(property, ARTEMIS_ROUTING_TYPE) &&
                         g_ascii_string_to_unsigned(value, 10, 0, INT8_MAX, NULL, NULL);
        test = arena_printf(arena, "= %s", is_number ? value : quote(arena, value));
        header_add(arena, &group.properties,
                   header_new_text(arena, bytes_of_string(property),
                                   bytes_copy(arena, bytes_of_string(value))));
    }
    group.selector = arena_printf(arena, "%s AND %s %s", group.selector, property, test);
    return group;
}

static bool split(const Splitter *splitter, OriginGroup group, const char *property,
                  OriginGroups *parts, Error *err)
{
    json_auto_t *arguments = json_pack("[ss]", group.selector, property);
    g_autofree char *text = json_dumps(arguments, 0);
    json_auto_t *counts = NULL;
    if (!artemis_ask_queue(splitter->artemis, splitter->queue, "countMessages", text, &counts, err))
        return false;
    for (void *each = json_object_iter(counts); each; each = json_object_iter_next(counts, each)) {
        OriginGroup part = narrow(splitter->arena, group, property, json_object_iter_key(each));
        part.count = (uint64_t)MAX(json_integer_value(json_object_iter_value(each)), 0);
        ARENA_APPEND(splitter->arena, parts->items, parts->count, part);
    }
    return true;
}

bool origin_groups_find(Artemis *artemis, const char *queue, Arena *arena, OriginGroups *out,
                        Error *err)
{
    static const char *const properties[] = {ARTEMIS_QUEUE, ARTEMIS_ADDRESS, ARTEMIS_ROUTING_TYPE};
    const Splitter splitter = {artemis, queue, arena};
    const Message none = MESSAGE__INIT;
    OriginGroup halves[] = {{ARTEMIS_EXPIRY " IS NULL", 0, none},
                            {ARTEMIS_EXPIRY " IS NOT NULL", 0, none}};
    header_add(arena, &halves[1].properties, header_new(arena, BYTES(ARTEMIS_EXPIRY)));
    OriginGroups groups = {halves, G_N_ELEMENTS(halves)};
    for (size_t p = 0; p < G_N_ELEMENTS(properties); p++) {
        OriginGroups parts = {0};
        for (size_t i = 0; i < groups.count; i++)
            if (!split(&splitter, groups.items[i], properties[p], &parts, err))
                return false;
        groups = parts;
    }
    *out = groups;
    return true;
}
