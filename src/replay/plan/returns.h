/* replay/plan/returns.h: what a plan refuses when letters go back to their dead-letter queues. */
#pragma once
#include "config/config.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "store/store.h"

/* Refuses whatever would change a message or its way. Passes a request that is no return. */
MUST_USE bool return_check_request(const PlanReplayRequest *request, Error *err);
/* For a queue that dlo drains. Returns false. */
bool return_refuse_drained(const char *broker, const char *queue, Error *err);
/* Refuses a target that a replica with another config drains. Their brokers are in `config`. */
MUST_USE bool return_check_replicas(Db *db, const Config *config, Target *const *targets,
                                    size_t count, Error *err);
