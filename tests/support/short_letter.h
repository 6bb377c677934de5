/* support/short_letter.h: a letter from a few words, for tables of cases. */
#pragma once
#include "base/clock.h"
#include "base/id.h"
#include "letter/letter.h"

/* The time that "at=" counts from, in milliseconds. A whole second. */
#define SHORT_LETTER_EPOCH_US (1790000000 * SECOND_US)

/* A report from the queue "pay" on "rabbit" with the body "10", changed by words such as "id=m":
 * body, id, correlation, key, type, content-type, sent (the message's time), broker, queue,
 * consumer, routing-key, offset, error, at (the failure's time), from (makes it a drained copy),
 * reason, replay (the header, for that numbered letter), and "h.NAME=" or "n.NAME=" for a header
 * that is text or a number. */
Letter *short_letter(Arena *arena, const char *words);
/* Letter N was received N seconds after the epoch, and the job that sent it half a second later. */
Id short_letter_id(int number);
Id short_letter_job(int number);
