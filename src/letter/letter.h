/* letter/letter.h: small operations on the generated Letter and Message. */
#pragma once
#include "dlo/v1/letter.pb-c.h"
#include "protobuf/proto.h"

/* With an empty origin and failure. Every letter inside dlo has both; `message` may be NULL. */
Letter *letter_new(Arena *arena);

/* When it failed, but no later than its receipt; when that is unknown, its receipt. */
int64_t letter_failed_at_us(const Letter *letter);
/* Its message's id or else, since a broker may not keep one, the id that was reported. */
Bytes letter_message_id(const Letter *letter);
/* NULL when it has no such label. */
const char *letter_label(const Letter *letter, const char *name);
/* The store could not read it, and says why in `source.defect`. */
#define LETTER_DAMAGED "its stored copy is damaged: "
bool letter_is_damaged(const Letter *letter);
/* The letter as it is with another message, such as a repaired one. It may be `letter` itself. */
const Letter *letter_with_message(Arena *arena, const Letter *letter, const Message *message);

/* Empty for a null body or a NULL message. */
Bytes message_body(const Message *message);
bool message_has_body(const Message *message);
void message_set_body(Message *message, Bytes body);
void message_set_key(Message *message, Bytes key);

/* Inside dlo a letter's texts are its sender's exact bytes. Before a letter leaves as protobuf or
 * JSON, this makes them all UTF-8 and keeps the bytes of those that were not in `exact_texts`. */
void letter_make_presentable(Arena *arena, Letter *letter);
/* The reverse, for a letter that comes in. */
void letter_restore_exact_texts(Letter *letter);
