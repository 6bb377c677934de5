/* cli/commands/replay/request.h: the flags of `dlo replay`, and the request that they make. */
#pragma once
#include "cli/command.h"
#include "dlo/v1/replay_service.pb-c.h"

extern const Flag replay_flags[];

MUST_USE bool replay_request_read(const Cli *cli, PlanReplayRequest **out, Error *err);
/* Letters a second, such as "200" or "0.5/s". `name` is what the error calls it. */
MUST_USE bool rate_parse(const char *name, const char *text, double *out, Error *err);
