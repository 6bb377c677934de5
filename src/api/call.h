/* api/call.h: one request, as a handler sees it, whichever protocol carried it. */
#pragma once
#include "protobuf/proto.h"
#include "search/reader.h"

typedef struct Services Services;

typedef struct {
    const Services *services;
    Arena *arena;        /* Lives until the answer is sent. */
    void *request;       /* Unpacked, and checked by proto_check unless the method has `start`. */
    size_t request_size; /* On the wire. */
    void *response;      /* Empty at first. */
    /* Its `caller` and `config` are always set, and the rest while `handle` runs. A connection
     * that it takes is given back when `handle` returns. */
    Reader reader;
} Call;

/* Fails once the caller has cancelled or its deadline has passed. Safe from any thread. */
MUST_USE bool call_is_wanted(Call *call, Error *err);
/* Answers a method that has `start`, once, from any thread. `err` is NULL for success. */
void call_finish(Call *call, const Error *err);
