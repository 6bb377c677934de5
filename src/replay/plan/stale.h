/* replay/plan/stale.h: what would make a consumer give a replayed message up at once, and only a
 * repair can change: a deadline that has passed, or a retry counter in the body. Pure. */
#pragma once
#include "broker/dialects/replay.h"
#include "dlo/v1/replay_service.pb-c.h"

/* Letters that need the same repair. */
typedef struct {
    const char *findings; /* In words. */
    bool has_deadline;
    TextList operations; /* Of a JSON Patch. */
    TextList headers;    /* To remove. */
    uint64_t count;
} StaleGroup;

typedef struct {
    StaleGroup *items;
    size_t count;
} StaleGroups;

/* Counts a message that will be sent at `send_us` in its group, if it needs a repair. */
void stale_note(Arena *arena, StaleGroups *groups, ReplayNotes notes, const Message *message,
                int64_t send_us);
/* `given` is the repair that the plan has already. */
Warning *stale_warning(Arena *arena, const StaleGroup *group, const Repair *given);
