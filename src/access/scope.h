/* access/scope.h: the origins that a caller's teams own. A NULL scope owns everything. Pure. */
#pragma once
#include "config/config.h"

typedef struct {
    const char *broker;
    const char *queue;
} OriginPattern;

typedef struct {
    TextList teams;
    OriginPattern *patterns;
    size_t count;
} Scope;

/* NULL when `names` is empty. It borrows nothing, so it outlives a reload. */
const Scope *scope_of_teams(Arena *arena, const TeamList *teams, TextList names);
/* What any team owns. NULL when there are none. */
const Scope *scope_of_all_teams(Arena *arena, const TeamList *teams);
/* Such as "the team pay". */
const char *scope_describe(Arena *arena, const Scope *scope);

/* A generated queue belongs to whoever owns its group, so no cause is shared between teams. */
bool scope_owns(const Scope *scope, const char *broker, const char *queue);
/* By its origin or else its dead-letter queue. Unknown when a narrow letter has neither. */
Truth scope_owns_letter(const Scope *scope, const Letter *letter);
bool scope_owns_cause(const Scope *scope, const Cause *cause);
/* Whether all that is sent to that name stays within the scope. */
bool scope_owns_target(const Scope *scope, const char *broker, const char *queue);
/* Whether it could own anything on that broker. */
bool scope_knows_broker(const Scope *scope, const char *broker);
/* Whether the query's `queue:` and `broker:` terms keep it within the scope. */
bool scope_confines(const Scope *scope, const Config *config, const Query *query);

/* Fails with ERROR_FORBIDDEN unless it owns what the caller has named in `field`. */
MUST_USE bool scope_require(const Scope *scope, const char *field, const char *broker,
                            const char *queue, Error *err);
