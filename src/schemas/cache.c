/* schemas/cache.c: the entries that were used least recently make room. A fetch that is dropped
 * with its entry is asked for again by the indexer. */
#include "schemas/cache.h"

#include <string.h>

enum {
    ENTRIES_MAX = 4096,
    BYTES_MAX = 32 << 20
};

static Meaning meaning_copy(const Meaning *meaning, int64_t since_us)
{
    return (Meaning){since_us, meaning->digest,
                     meaning->schema ? schema_hold(meaning->schema) : NULL,
                     g_strdup(meaning->problem)};
}

static Meaning meaning_compile(const KeptSchema *kept, Meanings known)
{
    for (size_t i = 0; i < known.count; i++)
        if (id_equal(known.items[i].digest, kept->digest))
            return meaning_copy(&known.items[i], kept->since_us);
    Meaning meaning = {.since_us = kept->since_us, .digest = kept->digest};
    Error err;
    if (!schema_compile(kept->source, &meaning.schema, &err))
        meaning.problem = g_strdup(err.message);
    return meaning;
}

Meanings meanings_compile(KeptSchemas kept, Meanings known)
{
    Meanings meanings = {g_new(Meaning, kept.count), kept.count};
    for (size_t i = 0; i < kept.count; i++)
        meanings.items[i] = meaning_compile(&kept.items[i], known);
    return meanings;
}

Meanings meanings_copy(Meanings meanings)
{
    Meanings copy = {g_new(Meaning, meanings.count), meanings.count};
    for (size_t i = 0; i < meanings.count; i++)
        copy.items[i] = meaning_copy(&meanings.items[i], meanings.items[i].since_us);
    return copy;
}

void meanings_clear(Meanings *meanings)
{
    for (size_t i = 0; i < meanings->count; i++) {
        schema_release(meanings->items[i].schema);
        g_free(meanings->items[i].problem);
    }
    g_free(meanings->items);
    *meanings = (Meanings){0};
}

const Meaning *meaning_at(Meanings meanings, int64_t time_us)
{
    for (size_t i = 0; i < meanings.count; i++)
        if (meanings.items[i].since_us <= time_us || i + 1 == meanings.count)
            return &meanings.items[i];
    return NULL;
}

static int key_order(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(SchemaKey));
}

SchemaCache cache_new(void)
{
    return (SchemaCache){.entries = g_tree_new(key_order)};
}

static void drop(SchemaCache *cache, CacheEntry *entry)
{
    g_tree_remove(cache->entries, &entry->key);
    g_queue_unlink(&cache->by_use, &entry->link);
    cache->size -= entry->size;
    meanings_clear(&entry->meanings);
    g_free(entry);
}

void cache_clear(SchemaCache *cache)
{
    while (cache->by_use.head)
        drop(cache, cache->by_use.head->data);
    g_tree_unref(cache->entries);
}

static void make_room(SchemaCache *cache)
{
    for (GList *link = cache->by_use.tail;
         link && (cache->by_use.length >= ENTRIES_MAX || cache->size > BYTES_MAX);) {
        CacheEntry *entry = link->data;
        link = link->prev;
        if (entry->users == 0)
            drop(cache, entry);
    }
}

CacheEntry *cache_use(SchemaCache *cache, SchemaKey key)
{
    CacheEntry *entry = g_tree_lookup(cache->entries, &key);
    if (entry) {
        g_queue_unlink(&cache->by_use, &entry->link);
    } else {
        make_room(cache);
        entry = g_new(CacheEntry, 1);
        *entry = (CacheEntry){.key = key, .link.data = entry};
        g_tree_insert(cache->entries, &entry->key, entry);
    }
    g_queue_push_head_link(&cache->by_use, &entry->link);
    return entry;
}

void cache_set_meanings(SchemaCache *cache, CacheEntry *entry, Meanings meanings)
{
    g_assert(entry->users > 0);
    meanings_clear(&entry->meanings);
    entry->meanings = meanings;
    cache->size -= entry->size;
    entry->size = 0;
    for (size_t i = 0; i < meanings.count; i++)
        entry->size += meanings.items[i].schema ? arena_size(meanings.items[i].schema->arena) : 0;
    cache->size += entry->size;
    make_room(cache);
}
