/* ingest/drains/placement.c: lanes are filled one after another, and a drain stays in its lane. */
#include "ingest/drains/placement.h"

typedef struct {
    Lane *lane;
    HeldConfig *held;
    const BrokerDriver *driver;
    GPtrArray *tasks; /* Empty once the lane has been told to stop. */
    bool is_apart;    /* It is for evicted tasks, and takes no others. */
} PlacedLane;

struct Placement {
    LaneServices services;
    GPtrArray *lanes;
};

static void placed_free(void *argument)
{
    PlacedLane *placed = argument;
    lane_free(placed->lane);
    g_ptr_array_unref(placed->tasks);
    g_free(placed);
}

Placement *placement_new(LaneServices services)
{
    Placement *placement = g_new(Placement, 1);
    *placement = (Placement){services, g_ptr_array_new_with_free_func(placed_free)};
    return placement;
}

void placement_free(Placement *placement)
{
    for (guint i = 0; i < placement->lanes->len; i++)
        lane_stop(((PlacedLane *)placement->lanes->pdata[i])->lane);
    g_ptr_array_unref(placement->lanes);
    g_free(placement);
}

static PlacedLane *start_lane(Placement *placement, HeldConfig *held, const BrokerConfig *broker,
                              const BrokerDriver *driver)
{
    PlacedLane *placed = g_new(PlacedLane, 1);
    *placed = (PlacedLane){
        .lane = lane_start(placement->services, held_config_acquire(held), broker, driver),
        .held = held,
        .driver = driver,
        .tasks = g_ptr_array_new()};
    g_ptr_array_add(placement->lanes, placed);
    return placed;
}

static PlacedLane *find_room(const Placement *placement, const BrokerConfig *broker)
{
    for (guint i = 0; i < placement->lanes->len; i++) {
        PlacedLane *placed = placement->lanes->pdata[i];
        if (!placed->is_apart && placed->tasks->len > 0 &&
            placed->tasks->len < lane_capacity(placed->lane) &&
            brokers_connect_alike(lane_broker(placed->lane), broker))
            return placed;
    }
    return NULL;
}

static void placed_add(PlacedLane *placed, GPtrArray *tasks)
{
    g_ptr_array_extend(placed->tasks, tasks, NULL, NULL);
    lane_add(placed->lane, tasks);
}

void placement_add(Placement *placement, HeldConfig *held, const BrokerConfig *broker,
                   const BrokerDriver *driver, const GPtrArray *tasks)
{
    for (guint next = 0; next < tasks->len;) {
        PlacedLane *placed = find_room(placement, broker);
        if (!placed)
            placed = start_lane(placement, held, broker, driver);
        g_autoptr(GPtrArray) some = g_ptr_array_new();
        while (next < tasks->len && placed->tasks->len + some->len < lane_capacity(placed->lane))
            g_ptr_array_add(some, tasks->pdata[next++]);
        placed_add(placed, some);
    }
}

static void collect_returned(Placement *placement, PlacedLane *placed, GPtrArray *ended)
{
    g_autoptr(GPtrArray) evicted = g_ptr_array_new();
    for (guint i = placed->tasks->len; i-- > 0;) {
        TaskPlace place = ((DrainTask *)placed->tasks->pdata[i])->place;
        if (place != TASK_IN_LANE)
            g_ptr_array_add(place == TASK_ENDED ? ended : evicted,
                            g_ptr_array_remove_index_fast(placed->tasks, i));
    }
    if (evicted->len == 0)
        return;
    PlacedLane *apart =
        start_lane(placement, placed->held, lane_broker(placed->lane), placed->driver);
    apart->is_apart = true;
    placed_add(apart, evicted);
}

void placement_review(Placement *placement, GPtrArray *ended)
{
    for (guint i = placement->lanes->len; i-- > 0;) {
        PlacedLane *placed = placement->lanes->pdata[i];
        collect_returned(placement, placed, ended);
        if (placed->tasks->len > 0)
            continue;
        lane_stop(placed->lane);
        if (lane_has_stopped(placed->lane))
            g_ptr_array_remove_index(placement->lanes, i);
    }
}

bool placement_has_followed(const Placement *placement, uint64_t generation)
{
    for (guint i = 0; i < placement->lanes->len; i++) {
        const PlacedLane *placed = placement->lanes->pdata[i];
        if (lane_is_behind(placed->lane, generation))
            return false;
        for (guint n = 0; n < placed->tasks->len; n++)
            if (((DrainTask *)placed->tasks->pdata[n])->is_unwanted)
                return false;
    }
    return true;
}
