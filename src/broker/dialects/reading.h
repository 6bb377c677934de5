/* broker/dialects/reading.h: what each dialect that fits a letter says of it, before that is
 * weighed. */
#pragma once
#include "broker/dialects/interpret.h"
#include "broker/dialects/pick.h"

typedef struct {
    DialectClaim claim;
    Picker picker;
    Failure failure;
    size_t position; /* Of its latest header, where their order tells. */
} Reading;

/* One for each of `fitting`, the likeliest first. NULL when there are none. */
Reading *readings_of(Arena *arena, DialectSet fitting, const Letter *letter,
                     const BrokerSigns *broker, QueueLookup lookup);
