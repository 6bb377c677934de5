/* search/explain/leads.h: what might be said of one topic, and which of that stands out. Pure. */
#pragma once
#include "dlo/v1/explain_service.pb-c.h"
#include "search/explain/contrast.h"
#include "search/explain/facts.h"

/* Something that is true of more of the selection than of the baseline. */
typedef struct {
    const Topic *topic;
    FindingKind kind;
    Bytes value;       /* As a finding has it. */
    bool is_by_number; /* The value is a number, which the letters spell in several ways. */
    bool follows_time; /* It is a range of time, or of numbers that grow with it. */
    LetterSet letters;
    Contrast contrast;
    double strength;
} Lead;

typedef struct {
    const Facts *facts;
    bool has_baseline; /* Without one, a lead is what nearly all of the selection shares. */
    double worth[SIDES];
    Arena *arena;
    GPtrArray *leads;
} Inquiry;

/* Each adds its leads. */
void leads_of_topic(Inquiry *inquiry, const Topic *topic);
void leads_of_numbers(Inquiry *inquiry, const Topic *topic);
void leads_of_time(Inquiry *inquiry);

static inline bool topic_is_field(const Topic *topic)
{
    return topic->kind <= TOPIC_LABEL;
}

/* The letters of which it is known whether they have the topic. */
LetterSet leads_known_letters(const Facts *facts, const Topic *topic);

/* Adds a copy of the lead, if it stands out both among the `known` letters, of which its shares
 * are, and among those of `scope`, which are the ones that it could be true of. `tries` is how
 * many others of its kind the topic had. */
void leads_offer(Inquiry *inquiry, Lead *lead, const LetterSet *known, const LetterSet *scope,
                 double tries);
