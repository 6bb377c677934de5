/* store/letters/hashes.c: these are on disk, so they must never change. */
#include "store/letters/hashes.h"

#include "base/clock.h"
#include "base/digest.h"
#include "letter/identity/pairing.h"

#include <string.h>

enum {
    CAUSE_ID_DIGITS = 16
};

int64_t place_hash(const char *broker, const char *queue)
{
    return digest_int64(DIGEST_OF(bytes_of_string(broker), bytes_of_string(queue)));
}

int64_t origin_hash(const Origin *origin)
{
    return place_hash(origin->broker, origin->queue);
}

int64_t cause_origin_hash(const Cause *cause)
{
    if (*cause->found_in == '\0')
        return origin_hash(cause->origin);
    return digest_int64(DIGEST_OF(bytes_of_string(cause->origin->broker), BYTES(""),
                                  bytes_of_string(cause->found_in)));
}

int64_t *target_hashes(Arena *arena, Target *const *targets, size_t count)
{
    int64_t *hashes = ARENA_NEW(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        hashes[i] = place_hash(targets[i]->broker, targets[i]->queue);
    return hashes;
}

int64_t lookup_hash(TermKind kind, const char *name, Bytes value)
{
    static const char *const spaces[] = {[TERM_MESSAGE_ID] = "message-id",
                                         [TERM_CORRELATION_ID] = "correlation-id",
                                         [TERM_TRACE] = "trace",
                                         [TERM_KEY] = "key"};
    return digest_int64(DIGEST_OF(bytes_of_string(spaces[kind]),
                                  bytes_of_string(kind == TERM_KEY ? name : ""), value));
}

/* Empty values are not indexed. */
static void add_hash(Numbers *hashes, TermKind kind, const char *name, Bytes value)
{
    if (value.len > 0)
        hashes->items[hashes->count++] = lookup_hash(kind, name, value);
}

KeyHashes key_hashes(Arena *arena, const Letter *letter, const BusinessKeys *keys, bool may_wait)
{
    KeyHashes read = {.hashes.items = ARENA_NEW(arena, int64_t, keys->count + 1),
                      .has_key = ARENA_NEW(arena, Truth, keys->count)};
    g_auto(BodyView) view = {keys->decoders, letter, .may_wait = may_wait};
    bool is_undecoded = false;
    for (size_t i = 0; i < keys->count; i++) {
        g_autoptr(Arena) scratch = arena_new();
        Bytes value;
        Truth truth = field_find(scratch, &keys->items[i].field, &view, &value);
        if (truth == TRUTH_YES)
            add_hash(&read.hashes, TERM_KEY, keys->items[i].name, value);
        is_undecoded |= truth == TRUTH_UNKNOWN;
        read.has_key[i] = truth == TRUTH_UNKNOWN && !view.decoded.awaits_schema ? TRUTH_NO : truth;
    }
    read.is_decoded = view.is_decoded && !view.decoded.is_plain_json;
    if (!view.is_decoded && body_view_has_registry(&view))
        body_view_decode(&view);
    if (view.decoded.lacks_schema || is_undecoded)
        read.hashes.items[read.hashes.count++] =
            view.decoded.lacks_schema ? HASH_AWAITS_SCHEMA : HASH_UNDECODED;
    return read;
}

Numbers lookup_hashes(Arena *arena, const Letter *letter, Numbers of_keys)
{
    Numbers hashes = {ARENA_NEW(arena, int64_t, 4 + of_keys.count), 0};
    if (letter->message) {
        add_hash(&hashes, TERM_MESSAGE_ID, NULL, letter->message->id);
        add_hash(&hashes, TERM_CORRELATION_ID, NULL, letter->message->correlation_id);
    }
    /* An imported one may be in any case, and queries are in lower case. */
    g_autofree char *trace_id = g_ascii_strdown(letter->trace_id, -1);
    add_hash(&hashes, TERM_TRACE, NULL, bytes_of_string(trace_id));
    for (size_t i = 0; i < of_keys.count; i++)
        hashes.items[hashes.count++] = of_keys.items[i];
    int64_t position = pair_position_of(letter);
    if (position != 0)
        hashes.items[hashes.count++] = position;
    return hashes;
}

Numbers stored_part_hashes(Arena *arena, const Letter *part, Id letter, const BusinessKeys *keys,
                           bool may_wait)
{
    Letter dated = *part;
    dated.receive_time = timestamp_new(arena, id_time_us(letter));
    return lookup_hashes(arena, part, key_hashes(arena, &dated, keys, may_wait).hashes);
}

const char *cause_id_format(Arena *arena, int64_t cause)
{
    int64_t big_endian = GINT64_TO_BE(cause);
    return bytes_to_hex(arena, bytes_of(&big_endian, sizeof big_endian));
}

bool cause_id_parse(const char *text, int64_t *cause, Error *err)
{
    guint64 number = 0;
    if (strlen(text) != CAUSE_ID_DIGITS ||
        !g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX, &number, NULL))
        return error_set(err, ERROR_INVALID,
                         "\"%.64s\" is not a cause's id, which has %d hex digits", text,
                         CAUSE_ID_DIGITS);
    *cause = (int64_t)number;
    return true;
}

int64_t cause_id_of(const char *text)
{
    int64_t cause = 0;
    Error err;
    if (!cause_id_parse(text, &cause, &err))
        g_error("%s", err.message);
    return cause;
}
