/* broker/dialects/interpret.c: each dialect that fits makes a claim, evidence.c weighs them, and
 * the letter gets what the winner read. */
#include "broker/dialects/interpret.h"

#include "broker/dialects/envelope.h"
#include "broker/dialects/names.h"
#include "broker/dialects/reading.h"
#include "letter/replay_mark.h"

static void add_claims(Arena *arena, const Reading *readings, size_t count, OriginSigns *signs)
{
    DialectClaim *claims = NULL;
    TextList *never = &signs->never_origin;
    for (size_t i = 0; i < count; i++) {
        TextList patterns = readings[i].picker.dialect->never_origin;
        ARENA_APPEND(arena, claims, signs->claim_count, readings[i].claim);
        for (size_t p = 0; p < patterns.count; p++)
            ARENA_APPEND(arena, never->items, never->count, patterns.items[p]);
    }
    signs->claims = claims;
}

/* The drain's setting settles it. Signs of another queue say nothing of the way into this one. */
static void apply_known_origin(const OriginSigns *signs, const char *queue, OriginVerdict *verdict)
{
    if (!g_str_equal(verdict->queue, queue)) {
        const Death *refusal =
            verdict->death && death_is_refusal(verdict->death) ? verdict->death : NULL;
        const Death *own = origin_death_in(signs, queue);
        verdict->death = own ? own : refusal;
        for (size_t i = signs->claim_count; i-- > 0;)
            if (g_str_equal(signs->claims[i].queue, queue))
                verdict->claim = &signs->claims[i];
    }
    *verdict = (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_CONFIG, queue, .death = verdict->death,
                               .claim = verdict->claim};
}

static void write_position(const Picker *picker, Origin *origin)
{
    int64_t number = 0;
    if (picks_number(picker, picker->dialect->partition, INT32_MAX, &number)) {
        origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
        origin->partition = (int32_t)number;
    }
    if (picks_number(picker, picker->dialect->offset, INT64_MAX, &number)) {
        origin->offset_value_case = ORIGIN__OFFSET_VALUE_OFFSET;
        origin->offset = number;
    }
}

static void write_claimed_origin(const Reading *reading, Origin *origin)
{
    const DialectClaim *claim = &reading->claim;
    Picker picker = reading->picker;
    picker.origin = *claim->queue ? claim->queue : origin->queue;
    Bytes consumer = picks_text(&picker, picker.dialect->consumer);
    if (consumer.len > 0)
        origin->consumer = consumer;
    bool names_it = g_str_equal(claim->queue, origin->queue);
    if (names_it || !*claim->queue || claim->basis != ORIGIN_BASIS__ORIGIN_BASIS_DIALECT) {
        origin->exchange = claim->exchange;
        origin->routing_key = claim->routing_key;
    }
    if (names_it && *origin->queue)
        write_position(&picker, origin);
}

static Origin *origin_of(Arena *arena, const BrokerSigns *broker, const OriginVerdict *verdict,
                         const Reading *reading)
{
    const Death *death =
        verdict->death && bytes_is(verdict->death->queue, verdict->queue) ? verdict->death : NULL;
    Origin *origin = PROTO_NEW(arena, origin);
    if (death && broker->origin)
        *origin = *broker->origin;
    origin->queue = verdict->queue;
    if (reading)
        write_claimed_origin(reading, origin);
    /* A message back from a delay queue has that trip's exchange and key in a framework's headers.
     */
    bool has_route = *origin->exchange || origin->routing_key.len > 0;
    if (death && (!has_route || (death_is_refusal(death) && death->n_routing_keys > 0))) {
        origin->exchange = dialect_name(arena, death->exchange);
        origin->routing_key = death->n_routing_keys > 0 ? death->routing_keys[0] : BYTES("");
    }
    return origin;
}

static void keep_unless_empty(Bytes *field, Bytes value)
{
    if (value.len > 0)
        *field = value;
}

static void write_failure(const Reading *reading, Letter *letter)
{
    const Failure *read = &reading->failure;
    const KafkaProperties *kafka = letter->message->kafka;
    Failure *failure = letter->failure;
    if (read->reason)
        failure->reason = read->reason;
    else if (!failure->reason && (reading->claim.tells_failure || *reading->claim.queue))
        failure->reason = REASON__REASON_ERROR;
    keep_unless_empty(&failure->type, read->type);
    keep_unless_empty(&failure->text, read->text);
    keep_unless_empty(&failure->stack_trace, read->stack_trace);
    keep_unless_empty(&failure->code, read->code);
    if (read->time ||
        (reading->picker.dialect->keeps_timestamp && kafka && !kafka->log_append_time))
        failure->time = read->time;
}

static uint64_t read_attempts(const Picker *picker)
{
    int64_t count = 0;
    if (picks_number(picker, picker->dialect->attempts, INT32_MAX, &count))
        return (uint64_t)count;
    if (picks_number(picker, picker->dialect->retries, INT32_MAX, &count))
        return (uint64_t)count + 1;
    return picks_number(picker, picker->dialect->next_attempt, INT32_MAX, &count) && count > 0
               ? (uint64_t)count - 1
               : 0;
}

/* So that a replay that fails again in an envelope is known for what it is. */
static void note_wrapped_mark(const Picker *picker, Source *source)
{
    if (picker->dialect->unwrap.headers.count == 0)
        return;
    const Message *inside = envelope_open(picker);
    Bytes copy_mark = copy_mark_text(inside);
    source->wrapped_replay_mark = copy_mark.len > 0 ? copy_mark : replay_mark_text(inside);
}

static void write_verdict(Arena *arena, const BrokerSigns *broker, const OriginVerdict *verdict,
                          const Reading *reading, Letter *letter)
{
    Source *source = letter->source;
    const Death *death = verdict->death;
    letter->origin = origin_of(arena, broker, verdict, reading);
    letter->origin->broker = source->broker;
    source->origin_basis = verdict->basis;
    source->origin_candidates = verdict->candidates;
    source->n_origin_candidates = verdict->candidate_count;
    source->dialect = reading                   ? reading->picker.dialect->name
                      : broker->death_count > 0 ? broker->dialect
                                                : "";
    if (verdict->is_unroutable) {
        source->dialect = "alternate-exchange";
        letter->origin->exchange = source->exchange;
        letter->origin->routing_key = source->routing_key;
        letter->failure->reason = REASON__REASON_UNDELIVERABLE;
    }
    /* A framework that parks a copy does so after any death that the broker recorded. */
    bool was_parked = reading && reading->claim.tells_failure && broker->death_count > 0 &&
                      death != broker->deaths[0];
    if (death && !was_parked) {
        letter->failure->reason = death->reason;
        letter->failure->time = death->time;
    }
    if (reading) {
        write_failure(reading, letter);
        note_wrapped_mark(&reading->picker, source);
    }
}

/* A user's dialect may tell only a part: the origin of what a framework wrote, or the error. */
static void complete_failure(const Reading *readings, size_t count, const Reading *chosen,
                             Letter *letter)
{
    for (const Reading *other = readings; other < readings + count; other++) {
        bool is_own = !other->picker.dialect->is_built_in;
        bool is_wanted = chosen->claim.tells_failure ? is_own && other < chosen
                                                     : !chosen->picker.dialect->is_built_in;
        bool names_another = *other->claim.queue &&
                             other->claim.basis == ORIGIN_BASIS__ORIGIN_BASIS_DIALECT &&
                             !g_str_equal(other->claim.queue, letter->origin->queue);
        if (is_wanted && other->claim.tells_failure && !names_another) {
            write_failure(other, letter);
            return;
        }
    }
}

uint64_t dialects_interpret(Arena *arena, const Interpreter *interpreter, const BrokerSigns *broker,
                            Letter *letter)
{
    letter->origin->broker = letter->source->broker; /* A decoder of the body may ask. */
    DialectSet fitting = dialects_fitting(arena, interpreter->dialects, letter);
    QueueLookup lookup = interpreter->known_origin ? (QueueLookup){0} : interpreter->lookup;
    const Reading *readings = readings_of(arena, fitting, letter, broker, lookup);
    OriginSigns signs = {.source = letter->source,
                         .stem = name_stem(bytes_of_string(letter->source->queue)),
                         .deaths = broker->deaths,
                         .death_count = broker->death_count,
                         .has_delay_queues = broker->has_delay_queues,
                         .was_replayed = replay_mark_text(letter->message).len > 0 ||
                                         copy_mark_text(letter->message).len > 0,
                         .lookup = lookup};
    add_claims(arena, readings, fitting.count, &signs);

    OriginVerdict verdict = origin_weigh(arena, &signs);
    const char *known = interpreter->known_origin;
    if (known &&
        !(interpreter->origin_is_guess && origin_dispute_guess(arena, &signs, known, &verdict)))
        apply_known_origin(&signs, known, &verdict);
    const Reading *reading =
        readings && verdict.claim ? &readings[verdict.claim - signs.claims] : NULL;
    write_verdict(arena, broker, &verdict, reading, letter);
    if (!reading)
        return 0;
    complete_failure(readings, fitting.count, reading, letter);
    return read_attempts(&reading->picker);
}

void dialects_add_death(Arena *arena, Letter *letter, uint64_t count)
{
    Death **deaths = ARENA_NEW(arena, Death *, letter->n_deaths + 1);
    Death *death = deaths[0] = PROTO_NEW(arena, death);
    death->queue = bytes_of_string(letter->origin->queue);
    death->reason = letter->failure->reason;
    death->count = MAX(count, 1);
    death->time = letter->failure->time;
    for (size_t i = 0; i < letter->n_deaths; i++)
        deaths[i + 1] = letter->deaths[i];
    letter->deaths = deaths;
    letter->n_deaths++;
}
