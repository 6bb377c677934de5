/* broker/rabbitmq/amqp/watchdog.h: a deadline for writes to a socket.
 * rabbitmq-c has none, and a broker that is short of memory stops reading for as long as it likes.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct Watchdog Watchdog;

/* Stop it before the socket is closed. */
Watchdog *watchdog_start(int socket);
void watchdog_stop(Watchdog *watchdog);

/* Unless it is disarmed in time, it shuts the socket down, which fails the write. */
void watchdog_arm(Watchdog *watchdog, int64_t timeout_us);
/* True when it came too late. */
bool watchdog_disarm(Watchdog *watchdog);
