/* report.h: tells dlo by HTTP of a RabbitMQ message's final failure, or of a replay's success. */
#pragma once
#include <amqp.h>
#include <glib.h>
#include <stdbool.h>

/* True once the letter is stored. Only then acknowledge the delivery. */
bool report(char *queue, const amqp_envelope_t *delivery, const GError *error);
/* Call it once the work is committed. It only logs a failure: the message must not fail now. */
void confirm(const amqp_envelope_t *delivery);
