/* broker/rabbitmq/management/flaws.h: how a vhost's queues can lose dead letters. Pure. */
#pragma once
#include "broker/driver.h"
#include "broker/rabbitmq/management/topology.h"

/* Adds to the survey's flaws. `is_drained` is for each queue of the topology. */
void flaws_find(Arena *arena, const Topology *topology, const bool *is_drained, Survey *survey);
