/* base/digest.c: length-prefixed hashing. What it yields is stored, so it must never change. */
#include "base/digest.h"

/* OpenSSL 3's EVP interface takes a global lock and allocates for every hash. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <string.h>

Digest digest_of(const Bytes *fields, size_t count)
{
    SHA256_CTX context;
    SHA256_Init(&context);
    for (size_t i = 0; i < count; i++) {
        uint64_t length = GUINT64_TO_BE(fields[i].len);
        SHA256_Update(&context, &length, sizeof length);
        SHA256_Update(&context, fields[i].data, fields[i].len);
    }
    Digest digest;
    SHA256_Final(digest.bytes, &context);
    return digest;
}

int64_t digest_int64(Digest digest)
{
    int64_t value = 0;
    memcpy(&value, digest.bytes, sizeof value);
    return GINT64_FROM_BE(value);
}

Id digest_id(Digest digest)
{
    Id id;
    memcpy(id.bytes, digest.bytes, sizeof id.bytes);
    return id;
}
