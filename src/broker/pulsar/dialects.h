/* broker/pulsar/dialects.h: where a Pulsar message failed, for drained copies and for reports. */
#pragma once
#include "broker/driver.h"

/* These three are rows of the driver's table. */
void pulsar_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter);
void pulsar_name_origin(Arena *arena, Origin *origin);
void pulsar_complete_report(Arena *arena, Letter *letter);
