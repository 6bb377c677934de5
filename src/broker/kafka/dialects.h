/* broker/kafka/dialects.h: the frameworks whose dead letters dlo can read. */
#pragma once
#include "broker/dialects/dialect.h"

extern const Dialect kafka_dialects[];

/* Services forward headers, so a record may be in several dialects: this is that of its latest
 * failure, or NULL. */
const Dialect *kafka_dialect_of(const Letter *letter);
