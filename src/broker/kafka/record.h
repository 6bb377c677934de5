/* broker/kafka/record.h: a record of a dead-letter topic as a letter. */
#pragma once
#include "broker/dialects/interpret.h"
#include "broker/kafka/library.h"
#include "letter/identity/arrival.h"

/* Never fails, and copies all that it keeps of the record. */
Arrival kafka_read_record(Arena *arena, const Interpreter *interpreter,
                          const rd_kafka_message_t *record);
/* Only its message. What could not be kept is noted in `source`. */
Message *kafka_read_message(Arena *arena, const rd_kafka_message_t *record, Source *source);
/* BrokerDriver.interpret */
void kafka_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter);
