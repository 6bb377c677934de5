/* broker/dialects/dialect.h: which dialects there are, and which of them a letter is in. Pure. */
#pragma once
#include "config/dialects.h"
#include "letter/header.h"

typedef struct {
    const Dialect **items;
    size_t count;
} DialectSet;

/* Those that the program carries, from builtin/. They are read once, and last for ever. */
DialectList dialects_built_in(void);
/* The dialects for any of these BrokerKinds: the config's `own`, and then those of the built-in
 * ones that none of them replaces. */
DialectSet dialects_for(Arena *arena, DialectList own, unsigned brokers);
/* Those of the set that recognise the letter, which must have a message. */
DialectSet dialects_fitting(Arena *arena, DialectSet set, const Letter *letter);

/* A sender's bytes as the name of a queue or an exchange. Empty, which means unknown, when they
 * hold a NUL, are not UTF-8, or are longer than any broker's names. */
const char *dialect_name(Arena *arena, Bytes bytes);
