/* base/error.h: a code to branch on and a sentence for the operator. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define MUST_USE __attribute__((warn_unused_result))

typedef enum {
    ERROR_INVALID = 1,
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,  /* The thing is not in a state that allows it. */
    ERROR_TOO_LARGE, /* Past a limit, which the message names. */
    ERROR_CORRUPT,
    ERROR_INTERNAL,
    ERROR_UNAVAILABLE, /* It did not happen; try again. */
    ERROR_IN_DOUBT,    /* It may have happened; repeat only what is idempotent. */
    ERROR_CANCELLED,
    ERROR_DEADLINE,
    ERROR_UNAUTHENTICATED,
    ERROR_FORBIDDEN,
    ERROR_UNIMPLEMENTED,
} ErrorCode;

/* The message is valid UTF-8, and never holds a payload or a secret. */
typedef struct {
    ErrorCode code;
    char message[512];
} Error;

/* Both return false, so that failing takes one statement. Wrapping keeps the code. */
bool error_set(Error *err, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool error_wrap(Error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* How a code is told to the outside. */
typedef struct {
    int grpc_status;
    unsigned http_status;
    const char *name; /* As the Connect protocol spells it. */
    int exit_status;
} ErrorStatus;

ErrorStatus error_status(ErrorCode code);
ErrorCode error_code_of_grpc_status(int grpc_status);
