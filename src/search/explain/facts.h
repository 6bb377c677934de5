/* search/explain/facts.h: what the letters of both sides hold, field by field, in bounded memory.
 * Pure. Add the selection's letters first, and each side's in random order. */
#pragma once
#include "letter/field.h"
#include "search/explain/letter_set.h"

enum {
    /* A longer value is only known to be there, and a field with a longer name is left out. */
    FACT_BYTES_MAX = 200
};

typedef enum {
    TOPIC_KEY,
    TOPIC_BODY,
    TOPIC_HEADER,
    TOPIC_LABEL,
    TOPIC_CONSUMER,
    TOPIC_PARTITION,
    TOPIC_QUEUE,
    TOPIC_UNDECODED,
    TOPIC_TIME,
} TopicKind;

/* One value of one letter. A letter has several for a header that is repeated. */
typedef struct {
    const uint8_t *text; /* NULL when no query could name the value. */
    uint16_t size;
    uint16_t letter;
    uint8_t type; /* A JsonType. */
} Fact;

/* A field, or another property of letters, with all its facts in the order of their letters. */
typedef struct Topic {
    TopicKind kind;
    const char *name;  /* Such as "body./amount" or "consumer". */
    const char *place; /* The name, or for a key, that of its field. */
    const struct Topic *parent;
    GArray *facts;
    /* The letters from the one up to the other may have had it before it was given room. */
    size_t unseen_from;
    size_t unseen_to;
    size_t echo_count; /* Its facts that repeat their letter's failure. */
} Topic;

typedef struct {
    int64_t failed_us;
    int64_t received_us;
} LetterTimes;

typedef struct {
    Arena *arena;
    GPtrArray *topics;
    bool has_more_topics; /* Some that are common got no room. */
    size_t letter_count;
    LetterSet sides[SIDES];
    LetterSet undecoded;
    LetterTimes times[SIDES * SIDE_LETTERS_MAX];

    /* Its own. */
    GTree *by_name;
    uint32_t *sightings;
    Side side;
    size_t side_start;
    size_t side_topics;
    size_t side_bytes;
    size_t side_work_bytes;
} Facts;

Facts *facts_new(void);
void facts_free(Facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, facts_free)

/* False when that side has no room left. */
bool facts_add_letter(Facts *facts, Side side, const BusinessKeys *keys, BodyView *view);

/* For gather.c, which takes a letter apart. */
MUST_USE bool facts_begin_letter(Facts *facts, Side side, const Letter *letter);
/* NULL when the topic has no room. */
Topic *facts_topic(Facts *facts, TopicKind kind, const char *name, const Topic *parent);
/* For the latest letter. `text` is NULL for a value that has none. */
void facts_add(Facts *facts, Topic *topic, JsonType type, const Bytes *text);
/* Forgets what the latest letter had for the topic. */
void facts_retract(const Facts *facts, Topic *topic);

static inline Bytes fact_text(const Fact *fact)
{
    return (Bytes){fact->size, (uint8_t *)fact->text};
}
