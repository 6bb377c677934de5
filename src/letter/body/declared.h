/* letter/body/declared.h: what a message says about its own body. */
#pragma once
#include "letter/body/compression.h"
#include "letter/body/format.h"

/* Each is NULL where it says nothing that dlo knows. */
typedef struct {
    const Compression *compression;
    const BodyFormat *format;
    const char *charset; /* Never UTF-8. It may be a word that names nothing. */
    const char *message; /* A protobuf type. */
} Declared;

/* From its content type and encoding, or the headers that stand for them on a broker without. */
Declared body_declared(Arena *arena, const Message *message);
