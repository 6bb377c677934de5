/* base/arena.c: a chain of blocks that are filled from the front. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

/* Under ASan every allocation is a block of its own, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum {
    BLOCK_SIZE = 0
};
#else
enum {
    BLOCK_SIZE = 8000
};
#endif

typedef struct Block {
    struct Block *next;
    alignas(max_align_t) char data[];
} Block;

struct Arena {
    Block *blocks;
    char *free;
    size_t room;
    size_t size;
    GSList *children;
};

Arena *arena_new(void)
{
    return g_new0(Arena, 1);
}

static void free_child(void *child)
{
    arena_free(child);
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    g_slist_free_full(arena->children, free_child);
    for (Block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        g_free(block);
    }
    g_free(arena);
}

static char *add_block(Arena *arena, size_t size)
{
    Block *block = g_malloc(sizeof *block + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static char *take(Arena *arena, size_t size)
{
    g_assert(size < G_MAXSSIZE);
    arena->size += size;
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (padded > arena->room) {
        if (padded > BLOCK_SIZE / 4)
            return add_block(arena, size);
        arena->free = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    char *memory = arena->free;
    arena->free += padded;
    arena->room -= padded;
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t total = 0;
    if (!g_size_checked_mul(&total, count, size))
        g_error("allocation overflows");
    return memset(take(arena, total), 0, total);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    char *copy = take(arena, size + 1);
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is not stored: it is the next power of two. */
    if ((count & (count - 1)) != 0)
        return items;
    void *grown = arena_alloc(arena, MAX(2 * count, 1), size);
    return count > 0 ? memcpy(grown, items, count * size) : grown;
}

void arena_adopt(Arena *arena, Arena *child)
{
    arena->children = g_slist_prepend(arena->children, child);
    arena->size += child->size;
}

size_t arena_size(const Arena *arena)
{
    return arena->size;
}
