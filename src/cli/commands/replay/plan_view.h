/* cli/commands/replay/plan_view.h: a plan, as it is shown before the question. */
#pragma once
#include "cli/command.h"
#include "dlo/v1/replay_service.pb-c.h"

void plan_print(Cli *cli, const Plan *plan);
/* Such as "200 a second, pausing above 20% second deaths". */
const char *pace_describe(Arena *arena, const Pace *pace);
/* "" when there is no order. */
const char *order_describe(Arena *arena, const char *by, const char *per);
