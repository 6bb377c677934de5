/* letter/replay_mark.h: the headers that dlo adds to a replayed message. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

#define REPLAY_HEADER "x-dlo-replay"
/* A JMS property's name must be an identifier. */
#define REPLAY_HEADER_JMS "dloReplay"
/* The consumer that failed, on a replay that others get too. */
#define FOR_HEADER "x-dlo-for"
#define FOR_HEADER_JMS "dloFor"
/* On a message that dlo put back on its dead-letter queue. A replay takes it off. */
#define RETURN_HEADER "x-dlo-return"
#define RETURN_HEADER_JMS "dloReturn"
/* On a copy, in place of a replay's mark. It stays on when a dead copy is replayed. */
#define COPY_HEADER "x-dlo-copy"
#define COPY_HEADER_JMS "dloCopy"

typedef struct {
    Id letter;
    Id job;
    uint32_t count; /* 1 for a message's first replay. */
} ReplayMark;

/* Adds the header `name`, in place of all that an earlier replay added. */
void replay_mark_write(Arena *arena, Message *message, const char *name, const ReplayMark *mark);
/* Adds the header `name` with the consumer that failed, if that is known. */
void replay_mark_address(Arena *arena, Message *message, const char *name, Bytes consumer);
/* Empty when the message is NULL or has no mark. */
Bytes replay_mark_text(const Message *message);
/* False when it is no mark that can be read. */
bool replay_mark_parse(Bytes value, ReplayMark *mark);
/* Both in one. */
bool replay_mark_read(const Message *message, ReplayMark *mark);

typedef struct {
    ReplayMark sent;  /* Its count is how often the message had been replayed. */
    bool is_doubtful; /* Sending the letter was a hazard, and so is sending this message. */
} ReturnMark;

/* Adds the header `name`, in place of an earlier return's. A replay's mark stays. */
void return_mark_write(Arena *arena, Message *message, const char *name, ReturnMark mark);
/* `message` may be NULL. */
bool return_mark_read(const Message *message, ReturnMark *mark);

/* Adds the header `name`, in place of all that an earlier replay or copy added. Its text is not
 * that of a replay's mark, so that nobody confirms or deduplicates the original by it. */
void copy_mark_write(Arena *arena, Message *message, const char *name, Id original, Id job);
/* Empty when the message is NULL or has no such mark. */
Bytes copy_mark_text(const Message *message);
/* The job that made the copy, by the letter's headers or those in its envelope; or no id. */
Id copy_mark_job(const Letter *letter);
