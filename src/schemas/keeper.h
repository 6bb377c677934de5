/* schemas/keeper.h: finds the schemas that bodies name: in memory, in the store, or at a registry,
 * whose answers it keeps. Its own threads do all the waiting. Safe from any thread. */
#pragma once
#include "letter/body/decoders.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Keeper Keeper;

/* Does `keeper_follow` for the first config. */
MUST_USE bool keeper_start(Arena *arena, Decoders *decoders, Store *store, Metrics *metrics,
                           Keeper **out, Error *err);
/* Becomes the finder of `decoders`, which are in `arena`, and fetches from their registries and
 * with their logins from now on. It keeps what it knows, and still answers for earlier decoders. */
void keeper_follow(Keeper *keeper, Arena *arena, Decoders *decoders);
/* From now on it answers from memory alone, so that a stop is never held up. */
void keeper_interrupt(Keeper *keeper);
/* Frees it, once no thread reads a letter any more. */
void keeper_stop(Keeper *keeper);
/* Rises whenever an id that had no schema in memory gets one. */
uint64_t keeper_gains(Keeper *keeper);
