/* ingest/trial.c: the trial letter has a key, ids, a stack trace and a body that does not compress,
 * so that it reaches the tables that real ones do. */
#include "ingest/trial.h"

#include "base/clock.h"
#include "ingest/reports/report.h"
#include "protobuf/proto.h"
#include "store/intake/intake.h"
#include "store/intake/rights.h"
#include "store/pg/health.h"

enum {
    BODY_WORDS = 4096
};

static Bytes noise(Arena *arena)
{
    uint32_t *words = ARENA_NEW(arena, uint32_t, BODY_WORDS);
    for (size_t i = 0; i < BODY_WORDS; i++)
        words[i] = g_random_int();
    return bytes_of(words, BODY_WORDS * sizeof *words);
}

static ReportDeadLetterRequest *trial_report(Arena *arena)
{
    const char *id = id_format(arena, id_new(clock_now_us()));
    ReportDeadLetterRequest *request = PROTO_NEW(arena, report_dead_letter_request);
    Letter *letter = request->letter = PROTO_NEW(arena, letter);
    request->idempotency_key = bytes_of_string(id);
    letter->origin = PROTO_NEW(arena, origin);
    letter->origin->queue = "dlo.trial";
    letter->message = PROTO_NEW(arena, message);
    letter->message->id = bytes_of_string(id);
    letter->message->body = noise(arena);
    letter->failure = PROTO_NEW(arena, failure);
    letter->failure->reason = REASON__REASON_ERROR;
    letter->failure->stack_trace = BYTES("dlo.Trial: this letter is never committed\n"
                                         "\tat dlo.Trial.write(Trial.java:1)\n");
    return request;
}

bool trial_write(LiveConfig *live, Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(HeldConfig) held = live_config_hold(live);
    Arrival arrival;
    return intake_check_rights(db, err) && store_check_room(db, err) &&
           report_to_arrival(held->config, trial_report(arena), arena, &arrival, err) &&
           intake_rehearse(live, db, &arrival, err);
}
