/* broker/kafka/record.h: a record of a dead-letter topic as a letter. */
#pragma once
#include "broker/kafka/library.h"
#include "letter/identity/arrival.h"

/* Never fails, and copies all that it keeps of the record. */
Arrival kafka_read_record(Arena *arena, const char *broker, const rd_kafka_message_t *record);
