/* base/digest.h: SHA-256 over a list of fields, where no two lists run together. */
#pragma once
#include "base/bytes.h"
#include "base/id.h"

typedef struct {
    uint8_t bytes[32];
} Digest;

/* Each field is hashed after its length. */
Digest digest_of(const Bytes *fields, size_t count);
#define DIGEST_OF(...)                                                                             \
    digest_of((const Bytes[]){__VA_ARGS__}, sizeof((const Bytes[]){__VA_ARGS__}) / sizeof(Bytes))

/* The first 64 or 128 bits, for keys in the store. */
int64_t digest_int64(Digest digest);
Id digest_id(Digest digest);
