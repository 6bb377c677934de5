/* broker/sameness.h: one broker under two names. */
#pragma once
#include "config/config.h"

/* Whether their URLs show them to be one broker. Host names are not resolved. */
bool brokers_are_same(const BrokerConfig *one, const BrokerConfig *other);
