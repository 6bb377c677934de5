/* access/visibility.h: what there is of the letters, for one caller. */
#pragma once
#include "access/auth.h"
#include "letter/query/query.h"

/* {0} sees everything. */
typedef struct {
    const Scope *scope;
    const Config *masking; /* The config whose `masks` apply, or NULL. */
} Visibility;

Visibility visibility_of(const Caller *caller, const Config *config);
/* Equal for callers who are given the same answers. */
const char *visibility_key(Arena *arena, Visibility visibility);

/* As query_decide, about the letter as the caller would be shown it. So no query can tell more
 * than reading the letter does. With masks, the letter needs its envelope, headers and body. */
Truth visibility_decide(Visibility visibility, const Query *query, BodyView *view);
/* These refuse what names a masked field, since "nothing matches" would be untrue. */
MUST_USE bool visibility_check_query(Visibility visibility, const Query *query, Error *err);
MUST_USE bool visibility_check_field(Visibility visibility, const Field *field, Error *err);
