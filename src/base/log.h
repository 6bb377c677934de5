/* base/log.h: structured logs on stderr: text on a terminal, JSON otherwise.
 * Never log a body, a header's value, a failure's text or a secret. */
#pragma once
#include <stdint.h>

typedef struct {
    const char *name;
    const char *text; /* NULL for a number. */
    int64_t number;
} LogField;

#define LOG_TEXT(name, value) ((LogField){(name), (value), 0})
#define LOG_NUMBER(name, value) ((LogField){(name), NULL, (int64_t)(value)})

/* log_warn("drain is down", LOG_TEXT("queue", queue), LOG_TEXT("error", err.message)); */
#define log_info(...) LOG_AT("info", __VA_ARGS__, {0})
#define log_warn(...) LOG_AT("warn", __VA_ARGS__, {0})
#define log_error(...) LOG_AT("error", __VA_ARGS__, {0})

#define LOG_AT(level, message, ...) log_write((level), (message), (const LogField[]){__VA_ARGS__})
/* `fields` ends with a NULL name. Safe from any thread. */
void log_write(const char *level, const char *message, const LogField *fields);
