/* search/explain/facts.c: the table of topics, and which of them get room in it. */
#include "search/explain/facts.h"

#include "base/clock.h"

#include <string.h>

enum {
    /* So many topics get room at first sight. After that only common ones do, so that a map with
     * ids for names cannot crowd out the real fields. */
    FREE_TOPICS = 1000,
    SIDE_TOPICS_MAX = 2000,
    COMMON_SIGHTINGS = 3,
    COMMON_ONE_IN = 20,
    SIGHTING_SLOTS = 1 << 19,
    /* A slot has a part of the name's hash above its count. */
    COUNT_MASK = 0x1fff,
    SIDE_BYTES_MAX = 10 << 20,
    /* Looking a name up takes about as long as reading this much of a body. */
    NAME_WORK_BYTES = 100,
    SIDE_WORK_BYTES_MAX = 64 << 20,
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void topic_clear(void *topic)
{
    g_array_unref(((Topic *)topic)->facts);
}

Facts *facts_new(void)
{
    Facts *facts = g_new0(Facts, 1);
    facts->arena = arena_new();
    facts->topics = g_ptr_array_new_with_free_func(topic_clear);
    facts->by_name = g_tree_new(compare_names);
    return facts;
}

void facts_free(Facts *facts)
{
    if (!facts)
        return;
    g_free(facts->sightings);
    g_tree_unref(facts->by_name);
    g_ptr_array_unref(facts->topics);
    arena_free(facts->arena);
    g_free(facts);
}

bool facts_begin_letter(Facts *facts, Side side, const Letter *letter)
{
    if (side != facts->side) {
        g_assert(side == SIDE_BASELINE);
        facts->side = side;
        facts->side_start = facts->letter_count;
        facts->side_topics = facts->side_bytes = facts->side_work_bytes = 0;
        g_clear_pointer(&facts->sightings, g_free);
    }
    if (facts->letter_count - facts->side_start == SIDE_LETTERS_MAX ||
        facts->side_bytes > SIDE_BYTES_MAX || facts->side_work_bytes > SIDE_WORK_BYTES_MAX)
        return false;
    facts->times[facts->letter_count] =
        (LetterTimes){letter_failed_at_us(letter),
                      letter->receive_time ? timestamp_to_us(letter->receive_time) : 0};
    letter_set_add(&facts->sides[side], facts->letter_count++);
    return true;
}

/* FNV-1a, mixed so that its low bits depend on every byte. */
static uint64_t hash_name(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name != '\0'; name++)
        hash = (hash ^ (uint8_t)*name) * UINT64_C(0x100000001b3);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Counts a sighting. A name takes over the slot of another, so a count may be too low. */
static bool has_become_common(Facts *facts, const char *name)
{
    if (!facts->sightings)
        facts->sightings = g_new0(uint32_t, SIGHTING_SLOTS);
    uint64_t hash = hash_name(name);
    uint32_t *slot = &facts->sightings[hash % SIGHTING_SLOTS];
    uint32_t mark = (uint32_t)(hash >> 32) & ~(uint32_t)COUNT_MASK;
    uint32_t count = (*slot ^ mark) <= COUNT_MASK ? MIN((*slot & COUNT_MASK) + 1, COUNT_MASK) : 1;
    *slot = mark | count;
    return count >= COMMON_SIGHTINGS &&
           (size_t)count * COMMON_ONE_IN >= facts->letter_count - facts->side_start;
}

Topic *facts_topic(Facts *facts, TopicKind kind, const char *name, const Topic *parent)
{
    facts->side_work_bytes += NAME_WORK_BYTES;
    Topic *topic = g_tree_lookup(facts->by_name, name);
    if (topic)
        return topic;
    bool is_open_ended = kind == TOPIC_BODY || kind == TOPIC_HEADER || kind == TOPIC_LABEL;
    bool is_late = is_open_ended && facts->topics->len >= FREE_TOPICS;
    if (is_late && !has_become_common(facts, name))
        return NULL;
    if (is_late && facts->side_topics >= SIDE_TOPICS_MAX) {
        facts->has_more_topics = true;
        return NULL;
    }
    topic = ARENA_NEW(facts->arena, Topic, 1);
    *topic = (Topic){.kind = kind,
                     .name = arena_strdup(facts->arena, name),
                     .parent = parent,
                     .facts = g_array_new(false, false, sizeof(Fact))};
    topic->place = topic->name;
    if (is_late) {
        /* If the selection ran out of room, its letters may all have had this too. */
        topic->unseen_from = facts->has_more_topics ? 0 : facts->side_start;
        topic->unseen_to = facts->letter_count - 1;
    }
    facts->side_topics++;
    g_ptr_array_add(facts->topics, topic);
    g_tree_insert(facts->by_name, (char *)topic->name, topic);
    return topic;
}

static const Fact *last_fact(const Topic *topic)
{
    guint count = topic->facts->len;
    return count > 0 ? &g_array_index(topic->facts, Fact, count - 1) : NULL;
}

void facts_add(Facts *facts, Topic *topic, JsonType type, const Bytes *text)
{
    Fact fact = {.letter = (uint16_t)(facts->letter_count - 1), .type = (uint8_t)type};
    if (text && text->len <= FACT_BYTES_MAX) {
        const Fact *last = last_fact(topic);
        bool is_repeat = last && last->text && bytes_equal(fact_text(last), *text);
        fact.text = is_repeat ? last->text : bytes_copy(facts->arena, *text).data;
        fact.size = (uint16_t)text->len;
        facts->side_bytes += is_repeat ? 0 : text->len;
    }
    facts->side_bytes += sizeof fact;
    g_array_append_val(topic->facts, fact);
}

void facts_retract(const Facts *facts, Topic *topic)
{
    const Fact *last = last_fact(topic);
    if (last && last->letter == facts->letter_count - 1)
        g_array_set_size(topic->facts, topic->facts->len - 1);
}
