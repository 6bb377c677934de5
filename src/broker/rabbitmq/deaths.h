/* broker/rabbitmq/deaths.h: RabbitMQ's x-death header, and the death that is the origin. */
#pragma once
#include "letter/header.h"

/* Fills `letter->deaths`. Any publisher can forge the header, so any shape is taken. */
void deaths_read(Arena *arena, Letter *letter);

/* The latest death that a consumer caused, or NULL. Expiries around it are retries or delays. */
const Death *deaths_find_refusal(const Letter *letter);
/* The death in that queue, a consumer's before any other, or NULL. */
const Death *deaths_find_in(const Letter *letter, const char *queue);

/* Whether dead-lettering has brought the message back after a consumer refused it. */
bool deaths_show_retry_loop(const Letter *letter);

/* Makes the death's queue, exchange and routing key the origin's. */
void death_to_origin(Arena *arena, const Death *death, Origin *origin);
