/* cli/terminal/interrupt.h: Ctrl-C as a request to stop, which a command answers when it can. */
#pragma once
#include <signal.h>
#include <stdbool.h>

enum {
    EXIT_INTERRUPTED = 128 + SIGINT
};

/* Counts the next two Ctrl-Cs; a third ends the process. With `finishes_io`, a read or write that
 * is blocked carries on, so that no line is cut; without it, it fails with EINTR. */
void interrupt_catch(bool finishes_io);
/* Ctrl-C ends the process again. The count stays. */
void interrupt_release(void);
unsigned interrupt_count(void);
