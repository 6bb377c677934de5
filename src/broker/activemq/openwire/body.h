/* broker/activemq/openwire/body.h: between a message's content on the wire and the body that is
 * stored. */
#pragma once
#include "letter/letter.h"

enum {
    /* The most that one compressed body is inflated to. */
    BODY_INFLATED_BYTES_MAX = 64 << 20
};

/* Sets the body of a message whose `jms` has its kind and says whether `content` is compressed.
 * Gives NULL, or why the body was kept as it came. It may point into `content`. */
const char *body_decode(Arena *arena, Bytes content, Message *message);
/* Appends the content, as a block. A text must be `java_text_is_valid`, unless it is undecoded. */
void body_put(GString *out, const Message *message);
