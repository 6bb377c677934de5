/* api/token.c: making and hashing tokens. They are too random to need a slow hash. */
#include "api/token.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

const char *token_new(Arena *arena)
{
    uint8_t random[32];
    if (RAND_bytes(random, sizeof random) != 1)
        g_error("the system gives no random bytes");
    return arena_printf(arena, "dlo_%s", bytes_to_hex(arena, bytes_of(random, sizeof random)));
}

const char *token_hash(Arena *arena, Bytes token)
{
    uint8_t hash[SHA256_DIGEST_LENGTH];
    return bytes_to_hex(arena, bytes_of(SHA256(token.data, token.len, hash), sizeof hash));
}
