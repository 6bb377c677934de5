/* server/indexer.h: the thread that indexes keys late: those of letters whose schema has come, and
 * those of letters from before a key or a decoder was configured. */
#pragma once
#include "config/live.h"
#include "schemas/keeper.h"

typedef struct Indexer Indexer;

Indexer *indexer_start(LiveConfig *live, Store *store, Keeper *keeper);
void indexer_stop(Indexer *indexer);
