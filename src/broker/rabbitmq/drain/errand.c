/* broker/rabbitmq/drain/errand.c: the thread around stream_open and stream_measure. */
#include "broker/rabbitmq/drain/errand.h"

#include "base/thread.h"

#include <stdatomic.h>

struct Errand {
    const RabbitSettings *settings;
    char *queue;
    bool opens;
    StreamPosition stored;
    pthread_t thread;
    atomic_bool has_ended;
    ErrandResult result;
};

static void *run(void *argument)
{
    Errand *errand = argument;
    ErrandResult *result = &errand->result;
    Error err;
    if (!(errand->opens
              ? stream_open(errand->settings, errand->queue, errand->stored, &result->stream, &err)
              : stream_measure(errand->settings, errand->queue, &result->extent, &err)))
        result->error = err;
    errand->has_ended = true;
    return NULL;
}

static Errand *start(const RabbitSettings *settings, const char *queue, bool opens,
                     StreamPosition stored)
{
    Errand *errand = g_new(Errand, 1);
    *errand =
        (Errand){.settings = settings, .queue = g_strdup(queue), .opens = opens, .stored = stored};
    errand->thread = thread_start("stream-look", run, errand);
    return errand;
}

Errand *errand_open_stream(const RabbitSettings *settings, const char *queue, StreamPosition stored)
{
    return start(settings, queue, true, stored);
}

Errand *errand_measure_stream(const RabbitSettings *settings, const char *queue)
{
    return start(settings, queue, false, STREAM_BEGINNING);
}

bool errand_has_ended(const Errand *errand)
{
    return errand->has_ended;
}

ErrandResult errand_finish(Errand *errand)
{
    pthread_join(errand->thread, NULL);
    ErrandResult result = errand->result;
    g_free(errand->queue);
    g_free(errand);
    return result;
}
