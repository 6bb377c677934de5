/* broker/rabbitmq/dialects.h: where and why a message failed, from x-death and the dialects. */
#pragma once
#include "broker/dialects/interpret.h"

/* BrokerDriver.interpret */
void rabbit_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter);
