/* store/letters/hashes.h: the numbers by which origins, causes and indexed values are stored. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/query/query.h"
#include "store/blocks/directory.h"

/* Of its broker and queue. */
int64_t origin_hash(const Origin *origin);
int64_t place_hash(const char *broker, const char *queue);
/* The same for each target. */
int64_t *target_hashes(Arena *arena, Target *const *targets, size_t count);

/* `kind` is TERM_MESSAGE_ID, TERM_CORRELATION_ID, TERM_TRACE, or TERM_KEY with the key's `name`. */
int64_t lookup_hash(TermKind kind, const char *name, Bytes value);

/* All that a part is looked up by. Adds 1 to `keys_found[i]` when it has key i. */
Numbers lookup_hashes(Arena *arena, const Letter *letter, const BusinessKeys *keys,
                      int64_t *keys_found);

/* In the store a cause's id is a number. */
const char *cause_id_format(Arena *arena, int64_t cause);
MUST_USE bool cause_id_parse(const char *text, int64_t *cause, Error *err);
/* For text that dlo wrote itself. */
int64_t cause_id_of(const char *text);
