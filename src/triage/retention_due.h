/* triage/retention_due.h: whether an entry of `retention` deletes a letter. Pure. */
#pragma once
#include "config/config.h"

/* The entry's query, for only those letters whose state allows a deletion. */
const Query *retention_query(Arena *arena, const RetentionConfig *entry);
/* Whether any state at all passes that query. */
bool retention_can_match(const RetentionConfig *entry);
/* `letter` is whole, with its timeline. `index` is into `config->retention`. */
bool retention_is_due(const Config *config, size_t index, const Letter *letter, int64_t now_us);
/* How long an entry waits between two looks at the store. */
int64_t retention_rest_us(const RetentionConfig *entry, int64_t last_look_took_us);
