/* watch/alerts/notifier.h: one attempt to send a notice. No error repeats a URL or a secret. */
#pragma once
#include "config/watch.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "net/http_client.h"
#include "watch/alerts/email.h"

/* Only e-mail looks at `recipients`, and may succeed for some of them. */
MUST_USE bool notifier_send(const NotifierConfig *notifier, HttpClient *http, const Notice *notice,
                            Recipients *recipients, Error *err);
/* Posts any protobuf message as JSON, signed as Standard Webhooks lays down. `id` must be the same
 * on every attempt. Only ERROR_UNAVAILABLE and ERROR_INVALID mean that the webhook did not act. */
MUST_USE bool webhook_post(const NotifierConfig *webhook, HttpClient *http, const char *id,
                           const void *message, Error *err);
