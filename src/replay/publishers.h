/* replay/publishers.h: a connection to each broker, opened when it is first needed. */
#pragma once
#include "broker/driver.h"
#include "config/live.h"
#include "store/store.h"

typedef struct Publishers Publishers;

Publishers *publishers_new(const Config *config);
/* Moves on from the config of `before` to `config`, and closes the connections of the brokers that
 * have changed. Nothing may be in flight. */
void publishers_follow(Publishers *publishers, HeldConfig *before, const Config *config);
void publishers_free(Publishers *publishers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publishers, publishers_free)

/* A job's target as a driver takes it. */
Origin target_address(const Target *target);

/* It stays the set's own. `broker` is one of the config's. */
MUST_USE bool publishers_get(Publishers *publishers, const BrokerConfig *broker, Publisher **out,
                             Error *err);
/* After a failure, that broker's connection is closed. */
MUST_USE bool publishers_inspect(Publishers *publishers, const Origin *target, Arena *arena,
                                 QueueFacts *out, Error *err);

/* For a target that was just inspected, and told no depth. */
MUST_USE bool publishers_is_empty(Publishers *publishers, const Origin *target, Fact *out,
                                  Error *err);

/* What the broker said of the target a moment ago, or NULL. It lasts until the next ask. */
const TargetReach *publishers_known_reach(Publishers *publishers, const Origin *target);
/* The same, asking if need be. The connection stays open, also after a failure. */
MUST_USE bool publishers_reach(Publishers *publishers, const Origin *target,
                               const TargetReach **out, Error *err);

/* The rest is for brokers with `management`, and does nothing for others. */

MUST_USE bool publishers_limits(Publishers *publishers, const Origin *target, Arena *arena,
                                TargetLimits *out, Error *err);
/* Asks the store, once for each target, whether its consumers report. */
MUST_USE bool publishers_learn_reports(Publishers *publishers, Db *db, const char *broker,
                                       const char *queue, Error *err);
/* After that and `publishers_reach`: the letter's `dead_end`. It lasts until the next call. */
const char *publishers_dead_end(Publishers *publishers, const Letter *letter, const Origin *target);
