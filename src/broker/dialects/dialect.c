/* broker/dialects/dialect.c: the built-in descriptions, and recognising a letter. */
#include "broker/dialects/dialect.h"

#include "broker/dialects/pick.h"
#include "embedded/dialect.h"

#include <pthread.h>

enum {
    NAME_MAX_BYTES = 1000
};

static Arena *built_in_arena;
static DialectList built_in;

static void read_built_in(void)
{
    built_in_arena = arena_new();
    for (const EmbeddedFile *file = dialect_files; file->name; file++) {
        DialectList list;
        Error err;
        if (!config_dialects_parse(built_in_arena, file->name, bytes_of(file->content, file->size),
                                   &list, &err))
            g_error("a built-in dialect: %s", err.message);
        for (size_t i = 0; i < list.count; i++) {
            list.items[i].is_built_in = true;
            ARENA_APPEND(built_in_arena, built_in.items, built_in.count, list.items[i]);
        }
    }
}

DialectList dialects_built_in(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_built_in);
    return built_in;
}

static bool is_replaced(const Dialect *dialect, DialectList own)
{
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i].brokers & dialect->brokers &&
            g_str_equal(own.items[i].name, dialect->name))
            return true;
    return false;
}

DialectSet dialects_for(Arena *arena, DialectList own, unsigned brokers)
{
    DialectList others = dialects_built_in();
    DialectSet set = {ARENA_NEW(arena, const Dialect *, own.count + others.count), 0};
    for (size_t i = 0; i < own.count; i++)
        if (own.items[i].brokers & brokers)
            set.items[set.count++] = &own.items[i];
    for (size_t i = 0; i < others.count; i++)
        if (others.items[i].brokers & brokers && !is_replaced(&others.items[i], own))
            set.items[set.count++] = &others.items[i];
    return set;
}

DialectSet dialects_fitting(Arena *arena, DialectSet set, const Letter *letter)
{
    DialectSet fitting = {0};
    for (size_t i = 0; i < set.count; i++) {
        const Dialect *dialect = set.items[i];
        const Picker picker = {.arena = arena, .letter = letter, .dialect = dialect};
        if (picker_fits(&picker))
            ARENA_APPEND(arena, fitting.items, fitting.count, dialect);
    }
    return fitting;
}

const char *dialect_name(Arena *arena, Bytes bytes)
{
    bool usable = bytes.len > 0 && bytes.len <= NAME_MAX_BYTES &&
                  g_utf8_validate_len((const char *)bytes.data, bytes.len, NULL);
    return usable ? arena_copy(arena, bytes.data, bytes.len) : "";
}
