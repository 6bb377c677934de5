/* support/openwire.h: what a broker would deliver, without a broker. */
#pragma once
#include "letter/letter.h"

/* The fields of the frame in which the queue DLQ delivers a message that dlo sent to it. */
Bytes test_dispatch_of(Arena *arena, const Message *message);
