/* broker/pulsar/look.h: reading a topic as one of Pulsar's readers does, which leaves no trace. */
#pragma once
#include "broker/driver.h"

MUST_USE bool pulsar_look(Look *look, Error *err);
