/* base/arena.h: memory that is freed all at once. An arena belongs to one thread at a time. */
#pragma once
#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Zeroed and never NULL. Running out of memory aborts, so check sizes that come from outside. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))

/* The copy is followed by a NUL. */
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_strdup(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes room for one more item in an array that only this function has grown. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t size);
/* Appends to a repeated field: ARENA_APPEND(arena, letter->deaths, letter->n_deaths, death). */
#define ARENA_APPEND(arena, items, count, item)                                                    \
    ((items) = arena_grow((arena), (items), (count), sizeof(__typeof__(*(items)))),                \
     (items)[(count)] = (item), (void)(count)++)

/* Frees `child` together with `arena`. */
void arena_adopt(Arena *arena, Arena *child);
/* Bytes handed out so far, by adopted arenas too. */
size_t arena_size(const Arena *arena);
