/* store/letters/hashes.h: the numbers by which origins, causes and indexed values are stored. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/query/query.h"
#include "store/blocks/directory.h"

/* Of its broker and queue. */
int64_t origin_hash(const Origin *origin);
int64_t place_hash(const char *broker, const char *queue);
/* Of its origin, or else of its broker and the dead-letter queue that its letters were found in. */
int64_t cause_origin_hash(const Cause *cause);
/* Of each target's broker and queue. */
int64_t *target_hashes(Arena *arena, Target *const *targets, size_t count);

/* `kind` is TERM_MESSAGE_ID, TERM_CORRELATION_ID, TERM_TRACE, or TERM_KEY with the key's `name`. */
int64_t lookup_hash(TermKind kind, const char *name, Bytes value);

/* What a part is listed under when its body could not be read, so that a look-up of a key in bodies
 * finds it too. The first is for a body whose schema may yet come. */
#define HASH_AWAITS_SCHEMA INT64_C(0x5c4e3a01)
#define HASH_UNDECODED INT64_C(0x5c4e3a02)

typedef struct {
    Numbers hashes;
    Truth *has_key;  /* For each key. It is unknown only while a schema is awaited. */
    bool is_decoded; /* A key was looked for in a body that is not plain JSON. */
} KeyHashes;

/* Even without keys, this has the schema of a body fetched and kept. */
KeyHashes key_hashes(Arena *arena, const Letter *letter, const BusinessKeys *keys, bool may_wait);
/* All that a part is looked up by. */
Numbers lookup_hashes(Arena *arena, const Letter *letter, Numbers of_keys);
/* Both steps, for a part that was loaded, and so does not know when its letter came. */
Numbers stored_part_hashes(Arena *arena, const Letter *part, Id letter, const BusinessKeys *keys,
                           bool may_wait);

/* In the store a cause's id is a number. */
const char *cause_id_format(Arena *arena, int64_t cause);
MUST_USE bool cause_id_parse(const char *text, int64_t *cause, Error *err);
/* For text that dlo wrote itself. */
int64_t cause_id_of(const char *text);
