/* report.h: reports a RabbitMQ message's final failure to dlo, by HTTP. */
#pragma once
#include <amqp.h>
#include <glib.h>
#include <stdbool.h>

/* True once the letter is stored. Only then acknowledge the delivery. */
bool report(char *queue, const amqp_envelope_t *delivery, const GError *error);
