/* watch/alerts/email.h: one plain-text e-mail over SMTP. */
#pragma once
#include "config/watch.h"

typedef struct {
    const char *id; /* The same on every attempt. */
    int64_t time_us;
    const char *subject; /* Any UTF-8, as is the text. */
    const char *text;
} Email;

MUST_USE bool email_send(const NotifierConfig *notifier, const Email *email, Error *err);
