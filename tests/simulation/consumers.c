/* simulation/consumers.c: consumers with ordinary bad habits. */
#include "simulation/world.h"

#include "base/clock.h"
#include "base/digest.h"
#include "letter/header.h"
#include "protobuf/proto.h"

/* Leaves out what no evidence could settle: see docs/reference/letters.md. */
void consumers_choose_habits(World *world)
{
    Habits *habits = &world->habits;
    habits->message_ids = (Ids)g_rand_int_range(world->random, 0, 3);
    habits->report_keys = (Ids)g_rand_int_range(world->random, 0, 3);
    habits->equal_bodies = world_chance(world, 30);
    habits->reports = world_chance(world, 75);
    habits->parks = !habits->reports || world_chance(world, 65);
    habits->reports_headers = world_chance(world, 50);
    habits->dates_reports = world_chance(world, 50);
    habits->dates_copies = world_chance(world, 50);
    habits->varies_errors = world_chance(world, 50);
    habits->retries_reports =
        (habits->report_keys != IDS_NONE || habits->dates_reports) && world_chance(world, 50);
    habits->parks_twice = habits->message_ids != IDS_NONE && world_chance(world, 30);
    habits->republishes = world_chance(world, 20);
    habits->retries_to_what_it_was_given = world_chance(world, 20);
    habits->shares_topic = world_chance(world, 15);

    static const char *groups[] = {"ledger", "mail"};
    world->reach = (TargetReach){.readers = groups, .reader_count = habits->shares_topic ? 2 : 1};
    world->reach.no_way_back = world_chance(world, 10) ? "grant the right" : NULL;
}

static Bytes name_for(World *world, Ids ids, const Payment *payment)
{
    if (ids == IDS_OWN)
        return bytes_of_string(arena_printf(world->arena, "p%td", payment - world->payments));
    return ids == IDS_REUSED ? BYTES("1") : BYTES("");
}

static void store_arrival(World *world, void *subject)
{
    const Arrival *arrival = subject;
    const StoredLetter *stored = memory_store_add(&world->store, arrival);
    TELL(world, "%s %s of payment %td%s is in %s, doubt %d, after %s\n",
         arrival->letter->source ? "copy" : "report",
         (char *)arrival->letter->failure->fingerprint.data,
         payment_of(world, arrival->letter->message) - world->payments,
         lineage_of(arrival->letter).has_header ? " with header" : "", stored->letter->id + 28,
         stored->status.doubt,
         *stored->letter->previous_id ? stored->letter->previous_id + 28 : "none");
}

static Arrival *arrival_of(World *world, const Message *message, bool is_dated)
{
    Arrival *arrival = ARENA_NEW(world->arena, Arrival, 1);
    Letter *letter = arrival->letter = letter_new(world->arena);
    letter->origin->broker = "broker";
    letter->origin->queue = QUEUE;
    letter->origin->consumer = BYTES("ledger");
    letter->message = proto_copy(world->arena, message);
    letter->failure->time = is_dated ? timestamp_new(world->arena, world->store.now_us) : NULL;
    letter->failure->fingerprint = bytes_of_string(
        arena_printf(world->arena, "%d", payment_of(world, message)->failures_left));
    arrival->may_be_drained = true;
    return arrival;
}

static void report(World *world, const Message *message)
{
    const Habits *habits = &world->habits;
    Arrival *arrival = arrival_of(world, message, habits->dates_reports);
    Letter *letter = arrival->letter;
    letter->message->n_headers = habits->reports_headers ? message->n_headers : 0;
    letter->failure->text = habits->varies_errors ? letter->failure->fingerprint : BYTES("timeout");
    report_identify(arrival, name_for(world, habits->report_keys, payment_of(world, message)));
    world_schedule(world, store_arrival, arrival);
    if (habits->retries_reports && world_chance(world, 50))
        world_schedule(world, store_arrival, arrival);
}

/* As on RabbitMQ, where the key covers the time of the death. */
static void park(World *world, const Message *message)
{
    Arrival *arrival = arrival_of(world, message, world->habits.dates_copies);
    Letter *letter = arrival->letter;
    letter->source = PROTO_NEW(world->arena, source);
    letter->failure->reason = REASON__REASON_REJECTED;
    arrival->identity = IDENTITY_FIRST;
    arrival->key = digest_id(DIGEST_OF(
        proto_pack(world->arena, message),
        letter->failure->time ? proto_pack(world->arena, letter->failure->time) : BYTES("")));
    world_schedule(world, store_arrival, arrival);
    if (world->habits.parks_twice && world_chance(world, 50))
        world_schedule(world, store_arrival, arrival);
}

static void give_up(World *world, void *message)
{
    if (world->habits.reports)
        report(world, message);
    if (world->habits.parks)
        park(world, message);
}

static void consume(World *world, void *subject)
{
    Message *message = subject;
    Payment *payment = payment_of(world, message);
    if (payment->failures_left == 0) {
        payment->processed++;
        TELL(world, "payment %td is paid\n", payment - world->payments);
        return;
    }
    payment->failures_left--;
    bool is_replay = message->n_headers > 0;
    if (world->habits.retries_to_what_it_was_given && is_replay && world->reach.no_way_back)
        return; /* The retry reaches no queue. */
    if (world->habits.republishes) {
        message->n_headers = 0;
        message_set_body(message, bytes_of_string(arena_printf(world->arena, "%.*s ",
                                                               BYTES_FORMAT(message->body))));
    }
    world_schedule(world, give_up, message);
}

void consumers_publish(World *world, const Message *message)
{
    payment_of(world, message)->mailed += world->habits.shares_topic;
    world_schedule(world, consume, proto_copy(world->arena, message));
}

void consumers_produce(World *world, int number)
{
    Payment *payment = &world->payments[number];
    payment->failures_left = g_rand_int_range(world->random, 1, 4);
    Message *message = PROTO_NEW(world->arena, message);
    Bytes name = name_for(world, IDS_OWN, payment);
    message->id = name_for(world, world->habits.message_ids, payment);
    message->correlation_id = world->habits.equal_bodies ? name : BYTES("");
    message_set_body(message, world->habits.equal_bodies ? BYTES("10") : name);
    consumers_publish(world, message);
}

Payment *payment_of(World *world, const Message *message)
{
    Bytes name = world->habits.equal_bodies ? message->correlation_id : message->body;
    return &world->payments[name.data[1] - '0'];
}
