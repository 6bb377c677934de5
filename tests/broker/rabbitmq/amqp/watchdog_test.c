/* The deadline on writes, against a socket whose other end never reads. */
#include "broker/rabbitmq/amqp/watchdog.h"

#include "base/clock.h"
#include "support/test.h"

#include <sys/socket.h>
#include <unistd.h>

static void a_write_that_is_stuck_fails_and_one_in_time_does_not(G_GNUC_UNUSED void **state)
{
    static const char block[1 << 16];
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    Watchdog *watchdog = watchdog_start(ends[0]);

    watchdog_arm(watchdog, HOUR_US);
    assert_int_equal(send(ends[0], block, 1, MSG_NOSIGNAL), 1);
    assert_false(watchdog_disarm(watchdog));

    watchdog_arm(watchdog, MILLISECOND_US);
    while (send(ends[0], block, sizeof block, MSG_NOSIGNAL) > 0)
        ;
    assert_true(watchdog_disarm(watchdog));

    watchdog_stop(watchdog);
    close(ends[0]);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_is_stuck_fails_and_one_in_time_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
