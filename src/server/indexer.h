/* server/indexer.h: the thread that indexes keys late: those of letters whose schema has come, and
 * those of letters from before a key or a decoder was configured. */
#pragma once
#include "config/config.h"
#include "schemas/keeper.h"

typedef struct Indexer Indexer;

/* NULL when the config has neither keys nor decoders. */
Indexer *indexer_start(const Config *config, Store *store, Keeper *keeper);
void indexer_stop(Indexer *indexer);
