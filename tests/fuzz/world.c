/* fuzz/world.c: the server's parts, wired as for serving, and calls made as a transport would. */
#include "fuzz/world.h"

#include "access/token.h"
#include "api/dispatcher.h"
#include "api/services.h"
#include "base/clock.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "protobuf/json.h"
#include "store/letters/business_keys.h"
#include "store/pg/statement.h"
#include "support/store_fixture.h"

#include <ftw.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#define CONFIG                                                                                     \
    "brokers:\n"                                                                                   \
    "  rabbit: {url: 'amqp://127.0.0.1:${PORT}', drain: [dead], replay_to: ['o*', mail]}\n"        \
    "  amq: 'activemq://127.0.0.1:${PORT}'\n"                                                      \
    "keys: {order: body./order, tenant: header.tenant}\n"                                          \
    "rules: [{name: junk, match: 'queue:mail', discard: true}]\n"                                  \
    "archive: {url: 'file://${FOLDER}/archive', automatic: false, file_letters: 2}\n"              \
    "trace_url: 'https://traces.example.com/{trace}'\n"                                            \
    "tokens:\n"                                                                                    \
    "  - {name: viewer, role: viewer, sha256: '${VIEWER}'}\n"                                      \
    "  - {name: admin, role: admin, sha256: '${ADMIN}'}\n"

/* The body is {"order":7,"amount":1.50}. */
#define LETTER                                                                                     \
    "{\"letters\":[{\"id\":\"018e0df0-0000-7000-8000-00000000000%d\",\"state\":\"STATE_%s\","      \
    "\"origin\":{\"broker\":\"rabbit\",\"queue\":\"%s\",\"routingKey\":\"" WORLD_SECRET "\"},"     \
    "\"message\":{\"id\":\"" WORLD_SECRET "\",\"body\":\"eyJvcmRlciI6NywiYW1vdW50IjoxLjUwfQ==\","  \
    "\"headers\":[{\"name\":\"tenant\",\"text\":\"" WORLD_SECRET "\"}]},"                          \
    "\"failure\":{\"type\":\"Timeout\",\"text\":\"" WORLD_SECRET " timed out\"},"                  \
    "\"labels\":{\"team\":\"" WORLD_SECRET "\"}}],\"note\":\"" WORLD_SECRET "\"}"

struct World {
    StoreFixture *store;
    char *folder;
    int broker_socket;
    Services services;
    Dispatcher *dispatcher;
    const char *cause_id;
    const char *job_id;
};

typedef struct {
    Exchange exchange;
    sem_t answered;
    Error *err;
    bool failed;
} Request;

static void answer(Exchange *exchange, const Error *err)
{
    Request *request = (Request *)exchange;
    request->failed = err != NULL;
    if (err)
        *request->err = *err;
    sem_post(&request->answered);
}

static bool decode(World *world, Call *call, const ProtobufCMessageDescriptor *type, Bytes request,
                   Error *err)
{
    if (!input_is_json(request))
        return proto_unpack(call->arena, type, request, &call->request, err);
    g_autoptr(GString) json = g_string_new_len((const char *)request.data, (gssize)request.len);
    g_string_replace(json, "$CAUSE", world->cause_id, 0);
    g_string_replace(json, "$JOB", world->job_id, 0);
    return proto_json_parse(call->arena, type, bytes_of(json->str, json->len), &call->request, err);
}

void *world_call(World *world, Arena *arena, const char *token, const Method *method, Bytes request,
                 Error *err)
{
    Request made = {.exchange = {.call = {.arena = arena, .request_size = request.len},
                                 .deadline_us = INT64_MAX,
                                 .answer = answer},
                    .err = err};
    Call *call = &made.exchange.call;
    Bytes path =
        bytes_of_string(arena_printf(arena, "/%s/%s", method->service->name, method->name));
    Credentials credentials = {.authorization =
                                   bytes_of_string(arena_printf(arena, "Bearer %s", token))};
    if (!dispatcher_admit(world->dispatcher, &made.exchange, path, credentials, err) ||
        !decode(world, call, method_descriptor(method)->input, request, err))
        return NULL;
    sem_init(&made.answered, 0, 0);
    dispatcher_run(world->dispatcher, &made.exchange);
    while (sem_wait(&made.answered) != 0)
        continue; /* libFuzzer's timer. */
    sem_destroy(&made.answered);
    held_config_release(made.exchange.held);
    if (made.failed)
        return NULL;

    const PlanReplayResponse *planned = call->response;
    if (planned->base.descriptor == &plan_replay_response__descriptor && *planned->plan->job_id)
        world->job_id = arena_strdup(world->store->arena, planned->plan->job_id);
    return call->response;
}

void *world_ask(World *world, Arena *arena, const char *method, const char *json)
{
    Bytes name = bytes_of_string(method);
    Error err;
    void *response =
        world_call(world, arena, "admin", input_take_method(&name), bytes_of_string(json), &err);
    CHECK_OK(response);
    return response;
}

/* Bound and not listening, so that no other program can be there. */
static const char *reserve_port(World *world)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    world->broker_socket = socket(AF_INET, SOCK_STREAM, 0);
    g_assert(bind(world->broker_socket, (struct sockaddr *)&address, size) == 0);
    g_assert(getsockname(world->broker_socket, (struct sockaddr *)&address, &size) == 0);
    return arena_printf(world->store->arena, "%d", ntohs(address.sin_port));
}

static Config *make_config(World *world)
{
    Arena *arena = world->store->arena;
    const char *path = arena_printf(arena, "%s/dlo.yaml", world->folder);
    char *environment[] = {arena_printf(arena, "PORT=%s", reserve_port(world)),
                           arena_printf(arena, "FOLDER=%s", world->folder),
                           arena_printf(arena, "VIEWER=%s", token_hash(arena, BYTES("viewer"))),
                           arena_printf(arena, "ADMIN=%s", token_hash(arena, BYTES("admin"))),
                           NULL};
    Config *config = NULL;
    Error err;
    g_assert(g_file_set_contents(path, CONFIG, -1, NULL));
    CHECK_OK(config_load(arena, path, (OptionList){0}, environment, &config, &err) &&
             business_keys_register(world->store->db, &config->keys, &err));
    return config;
}

static void fill(World *world)
{
    Arena *arena = world->store->arena;
    for (int i = 1; i <= 9; i++)
        world_ask(world, arena, "ImportLetters",
                  arena_printf(arena, LETTER, i, i > 6 ? "DISCARDED" : "OPEN",
                               i % 2 ? "orders" : "mail"));
    const ListCausesResponse *listed = world_ask(world, arena, "ListCauses", "{}");
    world->cause_id = listed->causes[0]->id;
    world_ask(world, arena, "RunArchive", "{}");
    while (fixture_number(world->store, "SELECT count(*) FROM letter") > 6)
        g_usleep(10 * MILLISECOND_US);
    world_ask(world, arena, "PlanReplay",
              "{\"query\":\"queue:orders " WORLD_SECRET "\",\"note\":\"" WORLD_SECRET "\"}");
}

World *world_new(void)
{
    World *world = g_new0(World, 1);
    store_fixture_new((void **)&world->store);
    world->folder = g_dir_make_tmp("dlo-fuzz-XXXXXX", NULL);
    world->cause_id = world->job_id = "";

    Services *services = &world->services;
    const Config *config = services->started = make_config(world);
    Error err;
    CHECK_OK(store_open(world->store->url, 8, &services->store, &err));
    services->telemetry.metrics = metrics_new();
    services->live = live_config_new(config);
    services->auth = auth_start(services->live);
    services->ingest = ingest_start(services->live, services->store, services->telemetry);
    services->archiver = archiver_start(config, services->live, services->store);
    world->dispatcher = dispatcher_new(services);
    fill(world);
    return world;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

static void drop_store(StoreFixture *fixture)
{
    g_autofree char *drop = g_strdup_printf("DROP DATABASE %s", strrchr(fixture->url, '=') + 1);
    g_autoptr(Store) server = NULL;
    g_autoptr(Db) db = NULL;
    Error err;
    store_fixture_free((void **)&fixture);
    CHECK_OK(store_open(g_getenv("DLO_TEST_DATABASE_URL"), 1, &server, &err) &&
             store_acquire(server, &db, &err) && db_script(db, drop, &err));
}

void world_free(World *world)
{
    Services *services = &world->services;
    archiver_stop(services->archiver);
    dispatcher_free(world->dispatcher);
    archiver_free(services->archiver);
    ingest_stop(services->ingest);
    auth_stop(services->auth);
    live_config_free(services->live);
    metrics_free(services->telemetry.metrics);
    store_close(services->store);
    g_assert(fixture_number(world->store, "SELECT (SELECT count(*) FROM letter)"
                                          " - (SELECT coalesce(sum(letters), 0)::bigint"
                                          " FROM counter)") == 0);
    drop_store(world->store);
    close(world->broker_socket);
    nftw(world->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(world->folder);
    g_free(world);
}
