/* replay/dialect_places.h: how often each place that a dialect reads is in the letters. Pure. */
#pragma once
#include "broker/dialects/pick.h"
#include "dlo/v1/dialect_service.pb-c.h"

typedef struct {
    const Dialect *dialect;
    const Pick *pick;
    DialectPlace *counts;
} CountedPlace;

typedef struct {
    Arena *arena;
    CountedPlace *items;
    size_t count;
} DialectPlaces;

DialectPlaces dialect_places_of(Arena *arena, DialectList dialects);
/* `kind` is the BrokerKind of the letter's broker. The letter must have a message. */
void dialect_places_count(DialectPlaces *places, BrokerKind kind, const Letter *letter);
