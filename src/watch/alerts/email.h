/* watch/alerts/email.h: one plain-text e-mail over SMTP. */
#pragma once
#include "base/arena.h"
#include "config/watch.h"

typedef struct {
    const char *id; /* The same on every attempt. */
    int64_t time_us;
    const char *subject; /* Any UTF-8, as is the text. */
    const char *text;
} Email;

/* Whom one attempt is for, and which of them the server turned away. */
typedef struct {
    Arena *arena;
    TextList to;       /* Some or all of the notifier's. The header names them all in any case. */
    TextList deferred; /* For now. */
    TextList refused;  /* For good. */
    const char
        *refusals; /* Both for a person, with the server's codes; NULL when there are none. */
} Recipients;

/* True when the server took the mail for all of `recipients->to` that it did not turn away, and
 * that is at least one. */
MUST_USE bool email_send(const NotifierConfig *notifier, const Email *email, Recipients *recipients,
                         Error *err);
