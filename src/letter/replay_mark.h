/* letter/replay_mark.h: the one header that dlo adds to a replayed message. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

#define REPLAY_HEADER "x-dlo-replay"
/* A JMS property's name must be an identifier. */
#define REPLAY_HEADER_JMS "dloReplay"
/* The consumer that failed, on a replay that others get too. */
#define FOR_HEADER "x-dlo-for"
#define FOR_HEADER_JMS "dloFor"

typedef struct {
    Id letter;
    Id job;
    uint32_t count; /* 1 for a message's first replay. */
} ReplayMark;

/* Adds the header `name`, in place of any earlier mark under either name. */
void replay_mark_write(Arena *arena, Message *message, const char *name, const ReplayMark *mark);
/* False when the message is NULL or has no mark that can be read. */
bool replay_mark_read(const Message *message, ReplayMark *mark);
