/* watch/alerts/match.c: a cause or a queue stands in as a letter, so that one matcher serves. */
#include "watch/alerts/match.h"

bool alert_covers_cause(const AlertConfig *alert, const Cause *cause)
{
    Failure failure = FAILURE__INIT;
    failure.reason = cause->reason;
    failure.type = bytes_of_string(cause->type);
    failure.code = bytes_of_string(cause->code);
    failure.text = bytes_of_string(cause->pattern);
    Letter letter = LETTER__INIT;
    letter.cause_id = cause->id;
    letter.origin = cause->origin;
    letter.failure = &failure;
    return !cause->muted && query_matches(alert->query, &letter);
}

bool alert_covers_queue(const AlertConfig *alert, const char *broker, const char *queue)
{
    Origin origin = ORIGIN__INIT;
    origin.broker = broker;
    origin.queue = queue;
    Cause cause = CAUSE__INIT;
    cause.origin = &origin;
    return alert_covers_cause(alert, &cause);
}
