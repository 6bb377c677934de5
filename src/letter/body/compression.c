/* letter/body/compression.c: the table of compressions, and the room that their output gets. */
#include "letter/body/codecs/codec.h"

enum {
    /* Room costs nothing until it is filled, so there is plenty at the first try. */
    FIRST_ROOM_BYTES = 16 << 10,
    GROWTH = 16
};

static const Compression *const compressions[] = {
    &compression_gzip,   &compression_zlib,        &compression_deflate_raw, &compression_zstd,
    &compression_lz4,    &compression_lz4_java,    &compression_lz4_sized,   &compression_lz4_raw,
    &compression_snappy, &compression_snappy_java, &compression_snappy_raw,
};

static const struct {
    const char *word;
    const Compression *compression;
} other_names[] = {
    {"gz", &compression_gzip},
    {"gzip-compressed", &compression_gzip},
    {"zlib", &compression_zlib},
    {"zstandard", &compression_zstd},
    {"lz4-block", &compression_lz4_java},
    {"snappy-framed", &compression_snappy},
};

static bool begins_with_word(Bytes text, const char *word)
{
    return text.len >= strlen(word) &&
           g_ascii_strncasecmp((const char *)text.data, word, strlen(word)) == 0;
}

static bool is_word(Bytes text, const char *word)
{
    return text.len == strlen(word) && begins_with_word(text, word);
}

static Bytes without_prefix(Bytes text, const char *prefix)
{
    return bytes_slice(text, begins_with_word(text, prefix) ? strlen(prefix) : 0, text.len);
}

const Compression *compression_named(Bytes word)
{
    word = without_prefix(without_prefix(word, "application/"), "x-");
    for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++)
        if (is_word(word, compressions[i]->name))
            return compressions[i];
    for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
        if (is_word(word, other_names[i].word))
            return other_names[i].compression;
    return NULL;
}

static bool has_magic(const Compression *compression, Bytes bytes)
{
    return compression->has_magic && compression->has_magic(bytes);
}

const Compression *compression_of_magic(Bytes bytes)
{
    /* Most bodies are JSON. */
    if (bytes.len == 0 || bytes.data[0] == '{')
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++)
        if (has_magic(compressions[i], bytes))
            return compressions[i];
    return NULL;
}

const char *compression_name(const Compression *compression)
{
    return compression->name;
}

/* The room ends a byte past the limit: some libraries cannot tell a full buffer from a short one.
 */
static UndoOutcome undo_within(const Compression *compression, Bytes packed, size_t limit,
                               GBytes **out)
{
    for (size_t wish = FIRST_ROOM_BYTES + GROWTH * packed.len;; wish *= GROWTH) {
        size_t capacity = MIN(wish, limit + 1);
        g_autofree uint8_t *buffer = g_malloc(capacity);
        Room room = {buffer, capacity};
        UndoOutcome outcome = compression->undo(packed, &room);
        size_t size = capacity - room.size;
        if (outcome == UNDO_DONE && size <= limit) {
            *out = g_bytes_new_take(g_realloc(g_steal_pointer(&buffer), MAX(size, 1)), size);
            return UNDO_DONE;
        }
        if (outcome == UNDO_DAMAGED)
            return UNDO_DAMAGED;
        if (capacity > limit)
            return UNDO_NO_ROOM;
    }
}

bool compression_undo(const Compression **compression, Bytes bytes, size_t limit, GBytes **out,
                      Error *err)
{
    const Compression *framing = *compression;
    UndoOutcome outcome = undo_within(framing, bytes, limit, out);
    while (outcome == UNDO_DAMAGED && framing->otherwise && !has_magic(framing, bytes)) {
        framing = framing->otherwise;
        outcome = undo_within(framing, bytes, limit, out);
    }
    if (outcome == UNDO_NO_ROOM)
        return error_set(err, ERROR_TOO_LARGE, "its %s holds more than the limit of %zu MiB",
                         framing->name, limit >> 20);
    if (outcome == UNDO_DAMAGED)
        return error_set(err, ERROR_INVALID, "its %s is damaged or cut short",
                         (*compression)->name);
    *compression = framing;
    return true;
}

Bytes compression_redo(Arena *arena, const Compression *compression, Bytes plain)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    compression->redo(plain, packed);
    return bytes_copy(arena, bytes_of(packed->str, packed->len));
}
