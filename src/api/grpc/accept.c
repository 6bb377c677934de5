/* api/grpc/accept.c: stands in for libc's accept4 in the whole process.
 *
 * gRPC 1.51 closes its port for good when one accept fails for lack of descriptors or memory. Told
 * instead that nobody is waiting, it tries again when the next caller comes. */
#include "base/clock.h"
#include "base/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>

/* Keeps a listener that asks again at once from spinning. */
#define PAUSE_US (10 * MILLISECOND_US)

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
int accept4(int listener, __SOCKADDR_ARG address, socklen_t *restrict size, int flags)
{
    static atomic_bool was_short;
    __typeof__(accept4) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "accept4");
    int connection = real(listener, address, size, flags);
    if (connection >= 0)
        was_short = false;
    if (connection >= 0 ||
        (errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM))
        return connection;
    if (!atomic_exchange(&was_short, true))
        log_error("new connections have to wait", LOG_TEXT("error", g_strerror(errno)));
    g_usleep(PAUSE_US);
    errno = EAGAIN;
    return -1;
}
