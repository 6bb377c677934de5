/* replay/sender.h: publishes a window on a thread of its own, so that the store's work on the
 * windows before and after it keeps no broker waiting. */
#pragma once
#include "replay/publishers.h"
#include "replay/window.h"

/* Zeroed at first. */
typedef struct {
    pthread_t thread;
    bool is_busy;
    Publishers *publishers;
    Window *window;
    bool failed;
    Error error;
} Sender;

/* Opens the publishers that the window needs. It may be called while another is being sent. */
MUST_USE bool sender_connect(Publishers *publishers, const Window *window, Error *err);
/* Sends the held items. The window and its publishers are the sender's until `sender_finish`. */
void sender_start(Sender *sender, Publishers *publishers, Window *window);
/* Waits for the window, if any. False when a broker was out of reach: the fates still count. */
MUST_USE bool sender_finish(Sender *sender, Error *err);
