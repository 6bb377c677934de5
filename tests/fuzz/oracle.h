/* fuzz/oracle.h: the properties that several targets check. Each aborts when it does not hold. */
#pragma once
#include "letter/letter.h"

/* Aborts with the message of the local `Error err`. */
#define CHECK_OK(call) ((call) ? (void)0 : check_failed(G_STRLOC, err.message))
G_NORETURN void check_failed(const char *place, const char *message);

void check_text(const char *text);
/* It has a code, and a message of UTF-8. */
void check_error(const Error *err);
/* Any protobuf library would read it: every string is UTF-8, and every enum and time is valid. */
void check_sendable(const void *message);
void check_same_message(const void *actual, const void *expected);

/* It can be stored and shown, and its line in the archive gives it back exactly. */
void check_letter(const Letter *letter);
/* Unless it is refused, what a replay sends to ActiveMQ is what a drain would read there. */
void check_openwire_round_trip(const Letter *letter);
