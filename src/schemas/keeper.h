/* schemas/keeper.h: finds the schemas that bodies name: in memory, in the store, or at a registry,
 * whose answers it keeps. Its own threads do all the waiting. Safe from any thread. */
#pragma once
#include "letter/body/decoders.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Keeper Keeper;

/* Becomes the finder of `decoders`, which must outlive it. */
MUST_USE bool keeper_open(Decoders *decoders, Store *store, Keeper **out, Error *err);
void keeper_start(Keeper *keeper, Metrics *metrics);
/* From now on it answers from memory alone, so that a stop is never held up. */
void keeper_interrupt(Keeper *keeper);
/* Frees it, once no thread reads a letter any more. */
void keeper_stop(Keeper *keeper);
/* Rises whenever an id that had no schema in memory gets one. */
uint64_t keeper_gains(Keeper *keeper);
