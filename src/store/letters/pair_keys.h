/* store/letters/pair_keys.h: what recent parts have in common with their halves and repeats: a
 * body, or a position in Kafka. Only for files in store/. */
#pragma once
#include "config/config.h"
#include "store/blocks/directory.h"
#include "store/store.h"

/* How long a part waits in `unpaired`, and how long its keys are kept. */
int64_t unpaired_life_us(const Config *config);
int64_t pair_key_life_us(const Config *config);

/* From what pair_key_of gives. */
int64_t pair_key_number(Id body_key);
/* For letters that come in another way than as arrivals. Adds the keys of one that is recent. */
void pair_keys_add(Arena *arena, Numbers *keys, const Config *config, Id id, const Letter *letter);
/* Before they are stored, and before any letter is locked. */
MUST_USE bool pair_keys_note(Db *db, Numbers keys, Error *err);
