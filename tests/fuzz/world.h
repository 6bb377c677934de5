/* fuzz/world.h: a dlo without its ports, on a real PostgreSQL and with a folder for its archive.
 * Its brokers are at a port of its own that refuses connections, and it runs no jobs. */
#pragma once
#include "api/methods.h"

/* Content of its letters that a viewer must never see. */
#define WORLD_SECRET "zq7secret"

typedef struct World World;

/* With open, discarded and archived letters, and a plan. */
World *world_new(void);
/* Aborts unless its counters add up. */
void world_free(World *world);

/* The response, or NULL. In JSON, $CAUSE and $JOB stand for the ids of a cause and the latest plan.
 * `token` is "viewer" or "admin". */
void *world_call(World *world, Arena *arena, const char *token, const Method *method, Bytes request,
                 Error *err);
/* For an admin's call that must succeed. */
void *world_ask(World *world, Arena *arena, const char *method, const char *json);
