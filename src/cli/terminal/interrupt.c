/* cli/terminal/interrupt.c: the handler of SIGINT. */
#include "cli/terminal/interrupt.h"

#include <stdatomic.h>
#include <stddef.h>

/* Global, since a signal handler can reach nothing else. It may run on any thread. */
static atomic_uint count;

static void note_interrupt(int number)
{
    if (atomic_fetch_add(&count, 1) > 0)
        (void)signal(number, SIG_DFL);
}

void interrupt_catch(bool finishes_io)
{
    struct sigaction action = {.sa_handler = note_interrupt,
                               .sa_flags = finishes_io ? SA_RESTART : 0};
    sigaction(SIGINT, &action, NULL);
}

void interrupt_release(void)
{
    (void)signal(SIGINT, SIG_DFL);
}

unsigned interrupt_count(void)
{
    return atomic_load(&count);
}
