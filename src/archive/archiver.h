/* archive/archiver.h: a replica's back end, and its thread that does runs. */
#pragma once
#include "archive/archive.h"

typedef struct Archiver Archiver;

/* The thread runs with the housekeeping role, even without an archive: erasures need it too. */
Archiver *archiver_start(const Config *started, LiveConfig *live, Store *store);
/* Ends the thread, and makes waits for the archive fail. A run under way stays for the next
 * replica to take. Both accept NULL. */
void archiver_stop(Archiver *archiver);
void archiver_free(Archiver *archiver);

Archive archiver_archive(const Archiver *archiver, const Config *config, Db *db);
/* Says that a run was queued, which the thread would otherwise find a little later. */
void archiver_wake(Archiver *archiver);
