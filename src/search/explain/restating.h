/* search/explain/restating.h: the topics that would only say again that a letter failed, or what
 * was asked for. Pure. */
#pragma once
#include "broker/dialects/dialect.h"
#include "letter/query/query.h"
#include "search/explain/facts.h"

typedef struct {
    Arena *arena;
    DialectSet dialects;
    bool *is_noted; /* For each dialect. */
    size_t letter_count;
    TextList patterns; /* Of fields. `*` is any text. */
    TextList asked;    /* The places that the queries name. */
} Restating;

Restating restating_new(Arena *arena, DialectList own);
void restating_add_query(Restating *restating, const Query *query);
/* Notes where its dialects write a failure. */
void restating_add_letter(Restating *restating, const Letter *letter);
/* True of a failure's field and all inside it, and of a query's field and all around it. */
bool restating_has(const Restating *restating, const char *place);
bool restating_has_topic(const Restating *restating, const Topic *topic);

/* Whether `place` is `outer`, or a field inside it. */
bool place_is_within(const char *place, const char *outer);
