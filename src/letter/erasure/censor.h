/* letter/erasure/censor.h: taking the words of erased letters out of what quotes them. A question
 * mark takes their place. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "letter/erasure/words.h"
#include "letter/field.h"

typedef enum {
    /* What people and other systems wrote. */
    CENSOR_FREE_TEXT,
    /* What was made from letters or for them, and so may rightly hold any word that others have. */
    CENSOR_DERIVED,
} CensorScope;

/* Every function asks about every word, also after one was found. */
typedef struct {
    bool (*removes)(Word word, CensorScope scope, void *context);
    void *context;
    const BusinessKeys *keys;
} Censor;

/* Both give their argument itself when it has nothing to remove. A query loses the values of each
 * term that quotes an erased letter, and keeps its names; it need not be valid. */
const char *censor_text(const Censor *censor, CensorScope scope, Arena *arena, const char *text);
const char *censor_query(const Censor *censor, Arena *arena, const char *query);
/* Both say whether they changed it. A repaired message that has such a word goes as a whole. */
bool censor_timeline_entry(const Censor *censor, Arena *arena, TimelineEntry *entry);
bool censor_notice(const Censor *censor, Arena *arena, Notice *notice);
/* Whether it has a word to remove. */
bool censor_finds_in_repair(const Censor *censor, const Repair *repair);

/* With a question mark for the values of every term. */
const char *query_without_values(Arena *arena, const char *query);
/* Adds the texts that the query looks for anywhere in a body or an error. */
void query_add_fragments(Arena *arena, const char *query, Fragments *fragments);
/* Adds to a GArray the Words by which an erasure's query names its customer. */
void query_add_words(const char *query, const BusinessKeys *keys, GArray *words);
