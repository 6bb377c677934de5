/* base/id.h: UUIDv7, which sorts by time and needs no coordination between replicas. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

/* All zero is no id. */
typedef struct {
    uint8_t bytes[16];
} Id;

typedef struct {
    Id *items;
    size_t count;
} IdList;

Id id_new(int64_t time_us);
/* Sorts after `previous`, even within one microsecond or when the clock steps back. */
Id id_new_after(Id previous, int64_t time_us);
/* Sorts before every id of that time, and after every earlier one. */
Id id_floor(int64_t time_us);
/* Sorts after every id. */
Id id_ceiling(void);
int64_t id_time_us(Id id);

bool id_is_set(Id id);
int id_compare(Id a, Id b);
bool id_equal(Id a, Id b);
/* For qsort and bsearch, over IdList or structs that begin with one. */
int id_order(const void *a, const void *b);

/* No id is "". */
const char *id_format(Arena *arena, Id id);
MUST_USE bool id_parse(const char *text, Id *id, Error *err);
/* For text that dlo wrote itself. "" is no id. */
Id id_of(const char *text);
