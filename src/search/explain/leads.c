/* search/explain/leads.c: a topic's values, its types, and whether it is there at all. */
#include "search/explain/leads.h"

#include "base/number.h"
#include "search/explain/serials.h"

#include <stdlib.h>

#define UNIFORM_SHARE 0.9
enum {
    /* No value that is rarer in the selection can stand out. */
    COMMON_ONE_IN = 10,
    /* Each takes a kilobyte. */
    LEADS_MAX = 8000
};

/* Of the letters in `scope`. */
static Contrast contrast_of(const Facts *facts, LetterSet letters, const LetterSet *scope)
{
    Contrast contrast;
    letter_set_keep_only(&letters, scope);
    for (Side side = 0; side < SIDES; side++) {
        contrast.hits[side] = letter_set_count(&letters, &facts->sides[side]);
        contrast.totals[side] = letter_set_count(scope, &facts->sides[side]);
    }
    return contrast;
}

void leads_offer(Inquiry *inquiry, Lead *lead, const LetterSet *known, const LetterSet *scope,
                 double tries)
{
    const Facts *facts = inquiry->facts;
    if (inquiry->leads->len == LEADS_MAX)
        return;
    Contrast in_scope = contrast_of(facts, lead->letters, scope);
    lead->contrast = contrast_of(facts, lead->letters, known);
    tries *= facts->topics->len;
    if (inquiry->has_baseline ? !contrast_stands_out(&in_scope, tries, inquiry->worth) ||
                                    !contrast_stands_out(&lead->contrast, tries, inquiry->worth)
                              : contrast_share(&lead->contrast, SIDE_SELECTION) < UNIFORM_SHARE)
        return;
    /* What is known of only a few of the letters says little about them all. */
    const LetterSet *selection = &facts->sides[SIDE_SELECTION];
    lead->strength = (inquiry->has_baseline ? contrast_gap(&lead->contrast)
                                            : contrast_share(&lead->contrast, SIDE_SELECTION)) *
                     (double)lead->contrast.totals[SIDE_SELECTION] /
                     (double)letter_set_count(selection, selection);
    Lead *kept = arena_copy(inquiry->arena, lead, sizeof *lead);
    kept->value = bytes_copy(inquiry->arena, lead->value);
    g_ptr_array_add(inquiry->leads, kept);
}

/* JSON_TYPE_ANY gives all that have the topic. */
static LetterSet letters_with(const Topic *topic, JsonType type)
{
    LetterSet letters = {0};
    for (guint i = 0; i < topic->facts->len; i++) {
        const Fact *fact = &g_array_index(topic->facts, Fact, i);
        if (type == JSON_TYPE_ANY || fact->type == type)
            letter_set_add(&letters, fact->letter);
    }
    return letters;
}

LetterSet leads_known_letters(const Facts *facts, const Topic *topic)
{
    LetterSet known = facts->sides[SIDE_SELECTION];
    LetterSet unseen = {0};
    letter_set_add_all(&known, &facts->sides[SIDE_BASELINE]);
    if (g_str_has_prefix(topic->place, "body."))
        letter_set_remove_all(&known, &facts->undecoded);
    for (; topic; topic = topic->parent)
        for (size_t i = topic->unseen_from; i < topic->unseen_to; i++)
            letter_set_add(&unseen, i);
    letter_set_remove_all(&known, &unseen);
    return known;
}

/* A field is compared only among the letters that have what holds it. So a missing object is one
 * lead, and not one for each of its members. */
static LetterSet letters_in_scope(const Topic *topic, const LetterSet *known)
{
    if (!topic->parent)
        return *known;
    LetterSet scope = letters_with(topic->parent, JSON_TYPE_OBJECT);
    LetterSet arrays = letters_with(topic->parent, JSON_TYPE_ARRAY);
    letter_set_add_all(&scope, &arrays);
    letter_set_keep_only(&scope, known);
    return scope;
}

static int compare_facts(const void *a, const void *b)
{
    const Fact *first = a;
    const Fact *second = b;
    return first->text == second->text ? 0 : bytes_compare(fact_text(first), fact_text(second));
}

/* Where some letters have numbers, a query also finds the texts that spell them. */
static bool respell_numbers(Arena *arena, Fact *values, size_t count)
{
    bool has_numbers = false;
    bool is_respelt = false;
    for (size_t i = 0; i < count; i++)
        has_numbers |= values[i].type == JSON_TYPE_NUMBER;
    for (Fact *value = values; has_numbers && value < values + count; value++) {
        ExactNumber number;
        if (value->type != JSON_TYPE_STRING || !number_parse(fact_text(value), &number) ||
            number.extreme)
            continue;
        Bytes text = bytes_of_string(number_format(arena, &number));
        is_respelt |= !bytes_equal(text, fact_text(value));
        value->text = text.data;
        value->size = (uint16_t)text.len;
    }
    return is_respelt;
}

static size_t end_of_run(const Fact *values, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && compare_facts(&values[start], &values[end]) == 0)
        end++;
    return end;
}

static void offer_values(Inquiry *inquiry, const Topic *topic, const LetterSet *known,
                         const LetterSet *scope)
{
    const Facts *facts = inquiry->facts;
    g_autoptr(Arena) scratch = arena_new();
    Fact *values = ARENA_NEW(scratch, Fact, topic->facts->len);
    size_t count = 0;
    for (guint i = 0; i < topic->facts->len; i++)
        if (g_array_index(topic->facts, Fact, i).text)
            values[count++] = g_array_index(topic->facts, Fact, i);
    bool is_respelt = respell_numbers(scratch, values, count);
    qsort(values, count, sizeof *values, compare_facts);
    size_t tries = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        end = end_of_run(values, count, start);
        tries += end - start >= CONTRAST_LETTERS_MIN;
    }
    size_t selected = letter_set_count(known, &facts->sides[SIDE_SELECTION]);
    for (size_t start = 0, end = 0; start < count; start = end) {
        end = end_of_run(values, count, start);
        Bytes text = fact_text(&values[start]);
        if ((end - start) * COMMON_ONE_IN < selected ||
            serial_is_timestamp(topic, text, facts->times[values[start].letter].failed_us))
            continue;
        ExactNumber number;
        Lead lead = {topic, FINDING_KIND__FINDING_KIND_VALUE, text,
                     .is_by_number = is_respelt && number_parse(text, &number)};
        for (size_t i = start; i < end; i++)
            letter_set_add(&lead.letters, values[i].letter);
        leads_offer(inquiry, &lead, known, scope, (double)MAX(tries, 1));
    }
}

static void offer_presence(Inquiry *inquiry, const Topic *topic, const LetterSet *known,
                           const LetterSet *scope)
{
    Lead present = {topic, FINDING_KIND__FINDING_KIND_PRESENT,
                    .letters = letters_with(topic, JSON_TYPE_ANY)};
    Lead missing = {topic, FINDING_KIND__FINDING_KIND_MISSING, .letters = *known};
    letter_set_remove_all(&missing.letters, &present.letters);
    leads_offer(inquiry, &present, known, scope, 1);
    leads_offer(inquiry, &missing, known, scope, 1);
    letter_set_keep_only(&present.letters, known);
    /* A null is a value. */
    for (JsonType type = JSON_TYPE_STRING; topic->kind == TOPIC_BODY && type < JSON_TYPE_NULL;
         type++) {
        Lead typed = {topic, FINDING_KIND__FINDING_KIND_TYPE, bytes_of_string(json_type_name(type)),
                      .letters = letters_with(topic, type)};
        leads_offer(inquiry, &typed, known, &present.letters, 1);
    }
}

void leads_of_topic(Inquiry *inquiry, const Topic *topic)
{
    LetterSet known = leads_known_letters(inquiry->facts, topic);
    LetterSet scope = letters_in_scope(topic, &known);
    offer_values(inquiry, topic, &known, &scope);
    if (inquiry->has_baseline && topic_is_field(topic))
        offer_presence(inquiry, topic, &known, &scope);
}
