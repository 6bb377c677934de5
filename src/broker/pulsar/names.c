/* broker/pulsar/names.c: persistent://tenant/namespace/topic-partition-N, and its short forms. */
#include "broker/pulsar/names.h"

#include <string.h>

#define PERSISTENT "persistent://"
#define PARTITION "-partition-"

const char *pulsar_full_name(Arena *arena, const char *name)
{
    if (strstr(name, "://"))
        return arena_strdup(arena, name);
    return arena_printf(arena, PERSISTENT "%s%s", strchr(name, '/') ? "" : "public/default/", name);
}

const char *pulsar_name_fault(const char *name)
{
    g_autoptr(Arena) arena = arena_new();
    const char *full = pulsar_full_name(arena, name);
    if (!g_utf8_validate(full, -1, NULL))
        return "a topic's name must be UTF-8";
    if (!g_str_has_prefix(full, PERSISTENT))
        return "only a persistent:// topic keeps messages";
    g_auto(GStrv) parts = g_strsplit(full + strlen(PERSISTENT), "/", 4);
    if (g_strv_length(parts) != 3 || !*parts[0] || !*parts[1] || !*parts[2])
        return "a topic is written persistent://TENANT/NAMESPACE/TOPIC";
    return NULL;
}

const char *pulsar_namespace_of(Arena *arena, const char *name)
{
    const char *path = pulsar_full_name(arena, name) + strlen(PERSISTENT);
    return arena_copy(arena, path, (size_t)(strrchr(path, '/') - path));
}

int pulsar_partition_of(const char *name)
{
    const char *ending = g_strrstr(name, PARTITION);
    const char *digits = ending ? ending + strlen(PARTITION) : "";
    guint64 number = 0;
    /* To Pulsar, "-partition-01" is part of a plain name. */
    if ((digits[0] == '0' && digits[1]) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, INT32_MAX, &number, NULL))
        return -1;
    return (int)number;
}

const char *pulsar_topic_of(Arena *arena, const char *name)
{
    if (pulsar_partition_of(name) < 0)
        return arena_strdup(arena, name);
    return arena_copy(arena, name, (size_t)(g_strrstr(name, PARTITION) - name));
}

const char *pulsar_partition_name(Arena *arena, const char *topic, int partition)
{
    if (partition < 0)
        return arena_strdup(arena, topic);
    return arena_printf(arena, "%s" PARTITION "%d", topic, partition);
}
