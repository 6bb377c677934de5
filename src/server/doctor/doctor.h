/* server/doctor/doctor.h: checks of the config, the store, the archive and the brokers. */
#pragma once
#include "dlo/v1/status_service.pb-c.h"
#include "server/server.h"

/* Gets each finding as soon as it is made. Findings hold no secrets. */
typedef void FindingSink(void *context, const Finding *finding);

/* With `notifies`, every notifier is sent a trial notice. */
void doctor_run(const ServerOptions *options, bool notifies, FindingSink *sink, void *context);
