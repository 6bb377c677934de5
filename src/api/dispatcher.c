/* api/dispatcher.c: routing, and the workers. Reports never pass through the workers' queue, so no
 * search can delay one. The transports bound how many calls are in it. */
#include "api/dispatcher.h"

#include "access/viewer.h"
#include "api/services.h"
#include "base/clock.h"
#include "base/thread.h"

enum {
    WORKERS_MIN = 2,
    WORKERS_MAX = 48,
    PATH_BYTES_MAX = 200
};
#define CALL_BUDGET_US (2 * SECOND_US)

struct Dispatcher {
    const Services *services;
    GHashTable *methods; /* By path. */
    pthread_t workers[WORKERS_MAX];
    size_t worker_count;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    GQueue queue;
    bool stopping;
};

static Exchange *take_exchange(Dispatcher *dispatcher)
{
    LOCK(&dispatcher->mutex);
    while (dispatcher->queue.length == 0 && !dispatcher->stopping)
        pthread_cond_wait(&dispatcher->changed, &dispatcher->mutex);
    return g_queue_pop_head(&dispatcher->queue);
}

static bool is_wanted(void *call, Error *err)
{
    return call_is_wanted(call, err);
}

/* Content that could not be recorded is not shown. */
static bool record_reads(Exchange *exchange, Error *err)
{
    Reader *reader = &exchange->call.reader;
    ReadCall call = {reader->caller.actor, exchange->method->name, exchange->call.request,
                     (exchange->method->rules & EXPORTS) != 0};
    return read_log_is_empty(reader->reads) ||
           (reader_connect(reader, err) && read_log_write(reader->reads, reader->db, call, err));
}

static void *work(void *dispatcher)
{
    for (Exchange *exchange = NULL; (exchange = take_exchange(dispatcher));) {
        Call *call = &exchange->call;
        bool shows_content =
            exchange->method->rules & (READS | EXPORTS) && !exchange_is_as_viewer(exchange);
        g_autoptr(ReadLog) reads = shows_content ? read_log_new() : NULL;
        call->reader = (Reader){.caller = call->reader.caller,
                                .config = call->reader.config,
                                .store = call->services->store,
                                .archiver = call->services->archiver,
                                .arena = call->arena,
                                .budget_us = CALL_BUDGET_US,
                                .is_wanted = is_wanted,
                                .context = call,
                                .reads = reads};
        Error err = {ERROR_INTERNAL, "the handler gave no reason"};
        bool done = call_is_wanted(call, &err) && proto_check(call->request, &err) &&
                    exchange->method->handle(call, &err) && record_reads(exchange, &err);
        reader_disconnect(&call->reader);
        call_finish(call, done ? NULL : &err);
    }
    return NULL;
}

Dispatcher *dispatcher_new(const Services *services)
{
    Dispatcher *dispatcher = g_new(Dispatcher, 1);
    *dispatcher = (Dispatcher){
        .services = services,
        .methods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    for (const Method *method = api_methods; method->name; method++) {
        g_assert(method->role >= ROLE_REPORTER && !method->handle != !method->start);
        g_assert(!(method->rules & WITHIN_TEAMS) != !(method->rules & WHOLE_STORE));
        char *path =
            g_strdup_printf("/%s/%s", method->service->name, method_descriptor(method)->name);
        g_hash_table_insert(dispatcher->methods, path, (void *)method);
    }
    /* The other connections are left to ingest, jobs and housekeeping. */
    int64_t workers = services->started->limits.database_connections * 3 / 4;
    dispatcher->worker_count = (size_t)CLAMP(workers, WORKERS_MIN, WORKERS_MAX);
    for (size_t i = 0; i < dispatcher->worker_count; i++)
        dispatcher->workers[i] = thread_start("api-worker", work, dispatcher);
    return dispatcher;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    {
        LOCK(&dispatcher->mutex);
        dispatcher->stopping = true;
        pthread_cond_broadcast(&dispatcher->changed);
    }
    for (size_t i = 0; i < dispatcher->worker_count; i++)
        pthread_join(dispatcher->workers[i], NULL);
    g_hash_table_destroy(dispatcher->methods);
    g_free(dispatcher);
}

bool dispatcher_admit(Dispatcher *dispatcher, Exchange *exchange, Bytes path,
                      Credentials credentials, Error *err)
{
    Call *call = &exchange->call;
    Caller *caller = &call->reader.caller;
    call->services = dispatcher->services;
    exchange->began_us = clock_steady_us();
    g_autoptr(HeldConfig) held = live_config_hold(call->services->live);
    if (!auth_identify(call->services->auth, held->config, credentials, &exchange->wait,
                       call->arena, caller, err))
        return false;
    const char *name = bytes_to_text(call->arena, bytes_slice(path, 0, PATH_BYTES_MAX));
    exchange->method = g_hash_table_lookup(dispatcher->methods, name);
    if (!exchange->method)
        return error_set(err, ERROR_UNIMPLEMENTED, "there is no method %s", name);
    if (!role_may_call(caller->role, exchange->method->role))
        return error_set(err, ERROR_FORBIDDEN,
                         "%s needs the %s role, and the token \"%s\" has the %s role",
                         exchange->method->name, role_name(exchange->method->role), caller->actor,
                         role_name(caller->role));
    if (caller->scope && exchange->method->rules & WHOLE_STORE)
        return error_set(
            err, ERROR_FORBIDDEN, "%s works on every team's letters, and \"%s\" is limited to %s",
            exchange->method->name, caller->actor, scope_describe(call->arena, caller->scope));
    return (call->services->started->roles & SERVE_API) != 0 ||
           error_set(err, ERROR_UNAVAILABLE, "this replica was started without the api role");
}

void dispatcher_run(Dispatcher *dispatcher, Exchange *exchange)
{
    const Method *method = exchange->method;
    Call *call = &exchange->call;
    exchange->held = live_config_hold(call->services->live);
    call->reader.config = exchange->held->config;
    call->response = proto_new(call->arena, method_descriptor(method)->output);
    Error err;
    if (exchange_is_as_viewer(exchange) &&
        !viewer_check_request(call->request, &call->reader.config->keys, &err)) {
        call_finish(call, &err);
    } else if (method->start) {
        method->start(call);
    } else {
        LOCK(&dispatcher->mutex);
        g_queue_push_tail(&dispatcher->queue, exchange);
        pthread_cond_signal(&dispatcher->changed);
    }
}
