/* broker/rabbitmq/deaths.h: RabbitMQ's x-death header. */
#pragma once
#include "letter/header.h"

/* Fills `letter->deaths`. Any publisher can forge the header, so any shape is taken. */
void deaths_read(Arena *arena, Letter *letter);

bool deaths_name_queue(const Letter *letter, const char *queue);
/* Whether dead-lettering has brought the message back after a consumer refused it. */
bool deaths_show_retry_loop(const Letter *letter);
