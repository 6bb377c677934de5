/* access/token.h: bearer tokens. dlo keeps only their hashes. */
#pragma once
#include "base/bytes.h"

/* "dlo_" and over 256 random bits. */
const char *token_new(Arena *arena);
/* As the config has it: SHA-256 in lower-case hex. */
const char *token_hash(Arena *arena, Bytes token);
