/* letter/cause/census.c: one Cause for each id. */
#include "letter/cause/census.h"

#include "base/clock.h"
#include "letter/cause/cause.h"

#include <string.h>

struct Census {
    const Grouping *grouping;
    Arena *arena;
    GHashTable *by_id;
    GPtrArray *causes;
};

Census *census_new(const Grouping *grouping)
{
    Census *census = g_new(Census, 1);
    *census = (Census){grouping, arena_new(), g_hash_table_new(g_str_hash, g_str_equal),
                       g_ptr_array_new()};
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    g_ptr_array_unref(census->causes);
    g_hash_table_unref(census->by_id);
    arena_free(census->arena);
    g_free(census);
}

static Cause *find_cause(Census *census, const Letter *letter, int64_t failed_at_us)
{
    g_autoptr(Arena) arena = arena_new();
    const Cause *own = grouping_cause_of(arena, census->grouping, letter);
    if (census->causes->len >= CENSUS_CAUSES_MAX &&
        !g_hash_table_contains(census->by_id, own->id)) {
        Origin *anywhere = PROTO_NEW(arena, origin);
        anywhere->broker = letter->origin->broker;
        own = cause_overflow(arena, anywhere, "");
    }
    Cause *cause = g_hash_table_lookup(census->by_id, own->id);
    if (cause)
        return cause;
    cause = proto_copy(census->arena, own);
    cause->first_time = timestamp_new(census->arena, failed_at_us);
    cause->last_time = timestamp_new(census->arena, failed_at_us);
    g_hash_table_insert(census->by_id, (char *)cause->id, cause);
    g_ptr_array_add(census->causes, cause);
    return cause;
}

void census_add(Census *census, const Letter *letter, int64_t now_us)
{
    g_autoptr(Arena) arena = arena_new();
    const Timestamp *told = letter->failure->time;
    int64_t failed_at_us = told ? MIN(timestamp_to_us(told), now_us) : now_us;
    Cause *cause = find_cause(census, letter, failed_at_us);
    cause->open_count = ++cause->total_count;
    if (failed_at_us < timestamp_to_us(cause->first_time))
        *cause->first_time = *timestamp_new(arena, failed_at_us);
    if (failed_at_us > timestamp_to_us(cause->last_time))
        *cause->last_time = *timestamp_new(arena, failed_at_us);
}

static int most_first(const void *a, const void *b)
{
    const Cause *one = *(Cause *const *)a;
    const Cause *other = *(Cause *const *)b;
    if (one->total_count == other->total_count)
        return strcmp(one->id, other->id);
    return one->total_count > other->total_count ? -1 : 1;
}

Cause *const *census_causes(Census *census, size_t *count)
{
    g_ptr_array_sort(census->causes, most_first);
    *count = census->causes->len;
    return (Cause *const *)census->causes->pdata;
}
