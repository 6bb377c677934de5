/* letter/retries/traits.c: {"order": 7, "try": 2} follows {"order": 7, "try": 1}, but {"order": 8,
 * "currency": "EUR"} does not follow {"order": 7, "currency": "EUR"}. Only the names tell the two
 * cases apart, so a few usual names are known. A value under any other name counts. */
#include "letter/retries/traits.h"

#include "base/digest.h"
#include "letter/retries/body_words.h"

#include <string.h>

enum {
    VALUES_MAX = 5, /* With the two wholes and the three ids, TRAITS_MAX. */
    NAME_BYTES_MAX = 64,
    LONG_WORD_BYTES = 6,
    SHINGLE_BYTES = 8,
    RANK_SHIFT = 62, /* The top two bits of a sampled hash are its rank. */
};

typedef enum {
    NAME_OTHER,
    NAME_RETRY,    /* It counts retries. */
    NAME_CHANGING, /* A retry may well change it. */
    NAME_SHARED,   /* Different messages often have the same. */
    NAME_SUBJECT,
} NameKind;

static const char retry_words[] = " retry retries retried attempt attempts try tries redelivery "
                                  "redeliveries redelivered requeue requeued resend backoff ";
static const char changing_words[] = " time timestamp ts date at eta error errors exception "
                                     "failure failures round hop hops generation nonce ";
static const char shared_words[] = " currency amount price total quantity qty status state type "
                                   "kind event action version country region locale method ";
static const char subject_words[] = " order payment invoice booking reservation transaction txn "
                                    "transfer refund shipment ticket ";
static const char number_words[] = " id uuid no nr number ref reference key ";

static bool is_listed(const char *list, const char *spaced_word)
{
    return strstr(list, spaced_word) != NULL;
}

/* Goes through the words of a name such as x-retry-count, order_id or createdAt. The last decides,
 * unless one is about retries. */
static NameKind kind_of_name(Bytes name)
{
    NameKind kind = NAME_OTHER;
    for (size_t at = 0; at < name.len && name.len <= NAME_BYTES_MAX;) {
        char word[NAME_BYTES_MAX + 3] = " ";
        size_t length = 1;
        while (
            at < name.len && g_ascii_isalpha(name.data[at]) &&
            !(length > 1 && g_ascii_isupper(name.data[at]) && g_ascii_islower(name.data[at - 1])))
            word[length++] = g_ascii_tolower((char)name.data[at++]);
        if (length == 1) {
            at++;
            continue;
        }
        word[length] = ' ';
        if (is_listed(retry_words, word))
            return NAME_RETRY;
        if (kind != NAME_SUBJECT || !is_listed(number_words, word))
            kind = is_listed(subject_words, word)    ? NAME_SUBJECT
                   : is_listed(changing_words, word) ? NAME_CHANGING
                   : is_listed(shared_words, word)   ? NAME_SHARED
                                                     : NAME_OTHER;
    }
    return kind;
}

/* SplitMix64's finalizer. A body has too many words for SHA-256, which only the kept ones get. */
static uint64_t mix(uint64_t hash)
{
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
}

static uint64_t hash_more(uint64_t hash, Bytes bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        hash = (hash ^ bytes.data[i] ^ 0x100) * 0x100000001b3;
    return mix(hash + 1);
}

/* The smallest of the hashes that were offered, so that two like bodies choose alike. */
typedef struct {
    uint64_t hashes[VALUES_MAX];
    size_t count;
} Sample;

/* Those most likely to belong to one message come first. */
typedef enum {
    RANK_LONG_NUMBER,
    RANK_NUMBER,
    RANK_OTHER,
} Rank;

static void offer(Sample *sample, Rank rank, uint64_t hash)
{
    hash = (uint64_t)rank << RANK_SHIFT | hash >> 2;
    size_t at = sample->count;
    while (at > 0 && sample->hashes[at - 1] > hash)
        at--;
    if (at == VALUES_MAX || (at > 0 && sample->hashes[at - 1] == hash))
        return;
    sample->count = MIN(sample->count + 1, VALUES_MAX);
    memmove(sample->hashes + at + 1, sample->hashes + at, (sample->count - 1 - at) * sizeof hash);
    sample->hashes[at] = hash;
}

typedef struct {
    /* Sums, since a copy may have its members in another order. */
    uint64_t same, alike;
    Sample subjects, parts;
} Reading;

static Rank rank_of(Bytes word)
{
    if (!word_has_digit(word))
        return RANK_OTHER;
    return word.len >= LONG_WORD_BYTES ? RANK_LONG_NUMBER : RANK_NUMBER;
}

static bool is_literal(Bytes word)
{
    return bytes_is(word, "true") || bytes_is(word, "false") || bytes_is(word, "null");
}

static void read_text(Bytes body, Reading *reading)
{
    WordReader reader = {.body = body};
    Bytes name = {0};
    NameKind kind = NAME_OTHER;
    uint64_t name_hash = hash_more(0, name);
    for (BodyWord word; body_words_next(&reader, &word);) {
        /* Many words may follow one long name. */
        if (word.name.data != name.data) {
            name = word.name;
            kind = kind_of_name(name);
            name_hash = hash_more(0, name);
        }
        uint64_t hash = hash_more(name_hash, word.text);
        Rank rank = rank_of(word.text);
        reading->same += kind == NAME_RETRY ? 0 : hash;
        reading->alike += kind == NAME_RETRY || kind == NAME_CHANGING ? 0 : hash;
        if (kind == NAME_SUBJECT && rank != RANK_OTHER)
            offer(&reading->subjects, rank, hash);
        else if ((kind == NAME_OTHER || kind == NAME_SUBJECT) && !is_literal(word.text))
            offer(&reading->parts, rank, hash);
    }
}

/* Protobuf, Avro and the like hold their ids as plain text. */
static void read_binary(Bytes body, Reading *reading)
{
    reading->same = reading->alike = hash_more(0, body);
    WordReader reader = {.body = body};
    for (BodyWord word; body_words_next(&reader, &word);)
        if (rank_of(word.text) == RANK_LONG_NUMBER && bytes_are_utf8(word.text))
            offer(&reading->parts, RANK_LONG_NUMBER, hash_more(0, word.text));
    uint64_t shingle = 0;
    for (size_t i = 0; i < body.len; i++) {
        shingle = shingle << 8 | body.data[i];
        if (i + 1 >= SHINGLE_BYTES && shingle != 0)
            offer(&reading->parts, RANK_OTHER, mix(shingle));
    }
}

static void add(Traits *traits, TraitKind kind, uint64_t hash)
{
    uint64_t fields[] = {GUINT64_TO_BE((uint64_t)traits->place), GUINT64_TO_BE((uint64_t)kind),
                         GUINT64_TO_BE(hash)};
    g_assert(traits->count < TRAITS_MAX);
    traits->items[traits->count++] =
        (Trait){digest_int64(DIGEST_OF(bytes_of(fields, sizeof fields))), kind};
}

Traits traits_of(const Message *message, Bytes body, const Origin *place)
{
    Reading reading = {0};
    (bytes_are_text(body) ? read_text : read_binary)(body, &reading);
    Traits traits = {
        .has_subject = reading.subjects.count > 0,
        .place =
            digest_int64(DIGEST_OF(bytes_of_string(place->broker), bytes_of_string(place->queue))),
    };
    if (traits.has_subject) {
        traits.message = (int64_t)reading.alike;
        add(&traits, TRAIT_SAME, reading.same);
        for (size_t i = 0; i < reading.subjects.count; i++)
            add(&traits, TRAIT_SUBJECT, reading.subjects.hashes[i]);
        return traits;
    }

    Bytes key = message->key_value_case ? message->key : BYTES("");
    uint64_t same = hash_more(hash_more(reading.same, message->id), key);
    traits.message = (int64_t)same;
    add(&traits, TRAIT_SAME, same);
    add(&traits, TRAIT_ALIKE, reading.alike);
    if (message->id.len > 0)
        add(&traits, TRAIT_NUMBER, hash_more(1, message->id));
    if (message->correlation_id.len > 0)
        add(&traits, TRAIT_NUMBER, hash_more(2, message->correlation_id));
    if (key.len > 0)
        add(&traits, TRAIT_PART, hash_more(3, key));
    for (size_t i = 0; i < reading.parts.count; i++) {
        uint64_t hash = reading.parts.hashes[i];
        add(&traits, hash >> RANK_SHIFT == RANK_LONG_NUMBER ? TRAIT_NUMBER : TRAIT_PART, hash);
    }
    return traits;
}
