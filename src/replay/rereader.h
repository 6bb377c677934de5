/* replay/rereader.h: reads stored letters as a drain would now, asking brokers for their queues. */
#pragma once
#include "replay/publishers.h"
#include "search/reader.h"

typedef struct Rereader Rereader;

/* Without `publishers` no broker is asked. `reader` is disconnected while one is. */
Rereader *rereader_new(Reader *reader, Publishers *publishers, DialectList dialects);
void rereader_free(Rereader *rereader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rereader, rereader_free)

typedef struct {
    const BrokerDriver *driver;
    const BrokerConfig *broker; /* With the dialects that were tried. */
    Letter *letter;
} Rereading;

/* `stored` must have a message. If its broker is not in the config, the message tells its kind. */
Rereading rereader_read(Rereader *rereader, const Letter *stored, Arena *arena);
