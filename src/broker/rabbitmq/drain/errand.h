/* broker/rabbitmq/drain/errand.h: a look at a stream, on a thread and a connection of its own. It
 * can take seconds, for which the drains that share a connection must not wait. */
#pragma once
#include "broker/rabbitmq/stream/stream.h"

typedef struct Errand Errand;

typedef struct {
    Error error;    /* Its code is 0 when the errand succeeded. */
    Stream *stream; /* From `errand_open_stream`. The caller's. */
    StreamExtent extent;
} ErrandResult;

/* `settings` is borrowed. */
Errand *errand_open_stream(const RabbitSettings *settings, const char *queue,
                           StreamPosition stored);
Errand *errand_measure_stream(const RabbitSettings *settings, const char *queue);
bool errand_has_ended(const Errand *errand);
/* Waits for it, and frees it. */
ErrandResult errand_finish(Errand *errand);
