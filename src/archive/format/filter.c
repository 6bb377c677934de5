/* archive/format/filter.c: the manifest's ranges, and a Bloom filter by double hashing. Its layout
 * is part of the format, so it must never change. */
#include "archive/format/filter.h"

#include "base/clock.h"
#include "base/digest.h"
#include "store/letters/hashes.h"

enum {
    BYTES_PER_VALUE = 2,
    BYTES_MIN = 64,
    PROBES = 11
};

static int64_t hash_of(TermKind kind, const char *name, Bytes value)
{
    return kind == TERM_CAUSE ? digest_int64(DIGEST_OF(BYTES("cause"), value))
                              : lookup_hash(kind, name, value);
}

static void add_value(GArray *hashes, TermKind kind, const char *name, Bytes value)
{
    if (value.len == 0)
        return;
    int64_t hash = hash_of(kind, name, value);
    g_array_append_val(hashes, hash);
}

bool filter_add_letter(GArray *hashes, const Letter *letter, const BusinessKeys *keys)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *trace_id = g_ascii_strdown(letter->trace_id, -1);
    add_value(hashes, TERM_CAUSE, NULL, bytes_of_string(letter->cause_id));
    add_value(hashes, TERM_TRACE, NULL, bytes_of_string(trace_id));
    if (letter->message) {
        add_value(hashes, TERM_MESSAGE_ID, NULL, letter->message->id);
        add_value(hashes, TERM_CORRELATION_ID, NULL, letter->message->correlation_id);
    }
    KeyHashes of_keys = key_hashes(arena, letter, keys, true);
    g_array_append_vals(hashes, of_keys.hashes.items, (guint)of_keys.hashes.count);
    return of_keys.is_decoded;
}

static uint64_t bit_of(Bytes filter, int64_t hash, uint64_t probe)
{
    uint64_t low = (uint64_t)hash & UINT32_MAX;
    uint64_t high = (uint64_t)hash >> 32;
    return (low + probe * (high | 1)) % (8 * filter.len);
}

Bytes filter_build(Arena *arena, const GArray *hashes)
{
    size_t size = MAX(BYTES_MIN, (size_t)BYTES_PER_VALUE * hashes->len);
    Bytes filter = {size, ARENA_NEW(arena, uint8_t, size)};
    for (size_t i = 0; i < hashes->len; i++) {
        for (uint64_t probe = 0; probe < PROBES; probe++) {
            uint64_t bit = bit_of(filter, g_array_index(hashes, int64_t, i), probe);
            filter.data[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
    return filter;
}

static bool filter_has(Bytes filter, int64_t hash)
{
    for (uint64_t probe = 0; filter.len > 0 && probe < PROBES; probe++) {
        uint64_t bit = bit_of(filter, hash, probe);
        if (!(filter.data[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

const char *filter_key_name(Arena *arena, const BusinessKey *key)
{
    return arena_printf(arena, "%s=%s", key->name, key->field.text);
}

/* A key that was configured later or differently, or read from bodies in another way, is not in the
 * filter. */
static bool has_key(const ArchiveFile *file, const BusinessKey *key)
{
    if (key->field.kind == FIELD_BODY && !g_str_equal(file->decoders, FILTER_ANY_DECODERS) &&
        !g_str_equal(file->decoders, key->field.decoders->fingerprint))
        return false;
    g_autoptr(Arena) arena = arena_new();
    const char *name = filter_key_name(arena, key);
    for (size_t i = 0; i < file->n_keys; i++)
        if (g_str_equal(file->keys[i], name))
            return true;
    return false;
}

static bool is_filtered(const ArchiveFile *file, const Term *term)
{
    if (term->negated || !term_is_plain(term))
        return false;
    if (term->kind == TERM_KEY)
        return has_key(file, term->values[0].field.key);
    return term->kind == TERM_CAUSE || term->kind == TERM_TRACE || term->kind == TERM_MESSAGE_ID ||
           term->kind == TERM_CORRELATION_ID;
}

bool filter_applies(const ArchiveFile *file, const Query *query)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (is_filtered(file, &query->terms[i]))
            return true;
    return false;
}

static bool may_be_unknown(Bytes filter, const Term *term)
{
    return term_reads_body(term) &&
           (filter_has(filter, HASH_AWAITS_SCHEMA) || filter_has(filter, HASH_UNDECODED));
}

bool filter_may_match(Bytes filter, const ArchiveFile *file, const Query *query)
{
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        bool possible = !is_filtered(file, term) || may_be_unknown(filter, term);
        for (size_t i = 0; !possible && i < term->value_count; i++) {
            Bytes value = term->values[i].text;
            possible = value.len == 0 || filter_has(filter, hash_of(term->kind, term->name, value));
        }
        if (!possible)
            return false;
    }
    return true;
}

static bool value_is_in_range(const ArchiveFile *file, TermKind kind, const TermValue *value)
{
    switch (kind) {
    case TERM_ID:
        return id_compare(value->id, id_of(file->first_id)) >= 0 &&
               id_compare(value->id, id_of(file->last_id)) <= 0;
    case TERM_SINCE:
        return timestamp_to_us(file->last_failure_time) >= value->number;
    case TERM_UNTIL:
        return timestamp_to_us(file->first_failure_time) < value->number;
    case TERM_RECEIVED_SINCE:
        return timestamp_to_us(file->last_receive_time) >= value->number;
    case TERM_RECEIVED_UNTIL:
        return timestamp_to_us(file->first_receive_time) < value->number;
    default:
        return true;
    }
}

static bool origin_matches(const Query *query, Origin *origin)
{
    Letter letter = LETTER__INIT;
    letter.origin = origin;
    for (size_t i = 0; i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        if ((term->kind == TERM_BROKER || term->kind == TERM_QUEUE) &&
            !term_matches(query, term, &letter))
            return false;
    }
    return true;
}

bool file_may_match(const ArchiveFile *file, const Query *query)
{
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        bool possible = term->negated;
        for (size_t i = 0; !possible && i < term->value_count; i++)
            possible = value_is_in_range(file, term->kind, &term->values[i]);
        if (!possible)
            return false;
    }
    for (size_t i = 0; i < file->n_origins; i++)
        if (origin_matches(query, file->origins[i]))
            return true;
    return file->n_origins == 0;
}
