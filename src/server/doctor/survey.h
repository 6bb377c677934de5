/* server/doctor/survey.h: what a broker tells of all its queues, as findings. */
#pragma once
#include "broker/driver.h"
#include "server/doctor/check.h"

/* Gives the drains that the broker's patterns stand for. `drained` are the queues that a running
 * dlo drains. */
DrainList doctor_survey(Doctor *doctor, const BrokerConfig *broker, const BrokerDriver *driver,
                        TextList drained);
