/* replay/run/room.c: each target's limits, read again now and then, against its depth. */
#include "replay/run/room.h"

#include "store/jobs/turns.h"

#include <inttypes.h>

/* A policy may change during a long job. */
#define LIMITS_LIFE_US (10 * SECOND_US)

typedef struct {
    Origin address;
    TargetLimits limits;
    int64_t largest_bytes; /* Of the bodies that the job has had for it. */
    /* These two hold for one window. */
    int64_t depth; /* -1 until it is measured. */
    int64_t taken;
} Room;

struct Rooms {
    Publishers *publishers;
    Room *items;
    size_t count;
    bool has_management;
    bool has_limits;
    int64_t read_us;
    Room *awaited; /* The target of the next letter, when the latest window ended before it. */
};

Rooms *rooms_new(Arena *arena, Publishers *publishers, const Job *job)
{
    Rooms *rooms = ARENA_NEW(arena, Rooms, 1);
    *rooms = (Rooms){publishers, ARENA_NEW(arena, Room, job->n_targets), .count = job->n_targets};
    for (size_t i = 0; i < job->n_targets; i++)
        rooms->items[i] = (Room){.address = target_address(job->targets[i]), .limits = NO_LIMITS};
    return rooms;
}

void rooms_follow(Rooms *rooms, const Config *config)
{
    for (size_t i = 0; i < rooms->count; i++) {
        const BrokerConfig *broker = config_broker(config, rooms->items[i].address.broker);
        rooms->has_management |= broker && broker->management;
    }
}

static bool limits_are_old(const Rooms *rooms)
{
    return rooms->has_management &&
           (rooms->read_us == 0 || clock_steady_us() - rooms->read_us >= LIMITS_LIFE_US);
}

bool rooms_must_ask(const Rooms *rooms)
{
    return rooms->has_limits || limits_are_old(rooms);
}

bool rooms_know_length(const Rooms *rooms, size_t target)
{
    return rooms->items[target].limits.length != NO_LIMIT;
}

static bool read_limits(Rooms *rooms, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    rooms->has_limits = false;
    for (Room *room = rooms->items; room < rooms->items + rooms->count; room++) {
        TargetLimits limits;
        if (!publishers_limits(rooms->publishers, &room->address, arena, &limits, err))
            return false;
        if (!limits.trouble || capacity_is_limited(&limits))
            room->limits = limits;
        room->limits.trouble = NULL;
        rooms->has_limits |= capacity_is_limited(&room->limits);
    }
    rooms->read_us = clock_steady_us();
    return true;
}

/* A target that tells no depth is missing, and its letters fail when they are sent. */
static bool measure(const Rooms *rooms, Room *room, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    QueueFacts facts;
    if (!publishers_inspect(rooms->publishers, &room->address, arena, &facts, err))
        return false;
    room->depth = MAX(facts.depth, 0);
    return true;
}

static int64_t letters_that_fit(const Room *room)
{
    return capacity_room(&room->limits, room->largest_bytes, room->depth);
}

bool rooms_limit(Rooms *rooms, Arena *arena, uint64_t *letters, const char **detail, Error *err)
{
    if (limits_are_old(rooms) && !read_limits(rooms, err))
        return false;
    Room *room = rooms->awaited;
    if (!room || !capacity_is_limited(&room->limits))
        return true;
    if (!measure(rooms, room, err))
        return false;
    int64_t fit = letters_that_fit(room);
    /* One more, to learn which target comes next. */
    *letters = fit > 0 ? MIN(*letters, (uint64_t)fit + 1) : 0;
    if (fit == 0)
        *detail = arena_printf(
            arena, "waiting for %s on %s to hold fewer than %" PRId64 " messages, below its limit",
            room->address.queue, room->address.broker,
            capacity_depth(&room->limits, room->largest_bytes));
    return true;
}

/* NULL unless the delivery is to be sent to a target with a limit. */
static Room *room_of(const Rooms *rooms, const Delivery *delivery)
{
    const Origin *target = delivery->publication.target;
    for (Room *room = rooms->items; delivery->broker && room < rooms->items + rooms->count; room++)
        if (capacity_is_limited(&room->limits) && !target->topic &&
            g_str_equal(room->address.queue, target->queue) &&
            g_str_equal(room->address.broker, target->broker))
            return room;
    return NULL;
}

bool rooms_fit(Rooms *rooms, Store *store, Window *window, Error *err)
{
    rooms->awaited = NULL;
    for (size_t i = 0; i < rooms->count; i++) {
        rooms->items[i].depth = -1;
        rooms->items[i].taken = 0;
    }
    for (size_t i = 0; rooms->has_limits && i < window->chunk.count; i++) {
        Delivery *delivery = &window->deliveries[i];
        Room *room = room_of(rooms, delivery);
        if (!room)
            continue;
        int64_t bytes = (int64_t)message_body(delivery->publication.message).len;
        if (!capacity_can_hold(&room->limits, bytes)) {
            delivery->broker = NULL;
            window->chunk.items[i].result = SEND_FAILED;
            window->chunk.items[i].detail =
                "it is over its target's max-length or max-length-bytes "
                "even when that is empty";
            continue;
        }
        bool has_turn = room->depth >= 0;
        if (!has_turn && !target_turn_take(store, &room->address, &window->turns, &has_turn, err))
            return false;
        if (!has_turn) {
            chunk_shorten(&window->chunk, i);
            rooms->awaited = room;
            break;
        }
        if (room->depth < 0 && !measure(rooms, room, err))
            return false;
        room->largest_bytes = MAX(room->largest_bytes, bytes);
        if (++room->taken > letters_that_fit(room)) {
            chunk_shorten(&window->chunk, i);
            rooms->awaited = room;
        }
    }
    return true;
}
