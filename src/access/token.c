/* access/token.c: making and hashing tokens. They are too random to need a slow hash. */
#include "access/token.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

const char *token_new(Arena *arena)
{
    uint8_t random[33];
    if (RAND_bytes(random, sizeof random) != 1)
        g_error("the system gives no random bytes");
    /* Not hex, so that nobody takes it for its hash; and one word, for a double click. */
    g_autofree char *text = g_base64_encode(random, sizeof random);
    return arena_printf(arena, "dlo_%s", g_strdelimit(text, "+/", '_'));
}

const char *token_hash(Arena *arena, Bytes token)
{
    uint8_t hash[SHA256_DIGEST_LENGTH];
    return bytes_to_hex(arena, bytes_of(SHA256(token.data, token.len, hash), sizeof hash));
}
