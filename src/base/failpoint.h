/* base/failpoint.h: named places where a test makes dlo fail or die. Only a build with
 * DLO_FAILPOINTS has them; see docs/development/README.md. */
#pragma once
#include "base/error.h"

#ifdef DLO_FAILPOINTS
#include <stdatomic.h>
#include <stdint.h>

typedef enum {
    FAILPOINT_OFF,
    FAILPOINT_ONCE,
    FAILPOINT_ALWAYS,
    FAILPOINT_KILL,
} FailpointMode;

typedef struct {
    const char *name;
    FailpointMode mode;
    uint64_t skip;
    atomic_uint_fast64_t hits;
} Failpoint;

/* True when it fires, and then `err` has the code. The linker gathers every site in one section,
 * so there is no list to keep up. */
#define FAILPOINT(site_name, code, err)                                                            \
    __extension__({                                                                                \
        static Failpoint site = {.name = (site_name)};                                             \
        static Failpoint *entry __attribute__((section("failpoints"), used)) = &site;              \
        failpoint_fires(&site, (code), (err));                                                     \
    })
bool failpoint_fires(Failpoint *site, ErrorCode code, Error *err);

/* Takes `NAME=MODE[@SKIP],...`. No other thread may be running. */
MUST_USE bool failpoints_arm(const char *settings, Error *err);
/* Obeys the variable DLO_FAILPOINTS. Exits if that is wrong, or is `list`. */
void failpoints_start(void);

#else
#define FAILPOINT(site_name, code, err) ((void)(err), false)
#define failpoints_start() ((void)0)
#endif

/* The outcome of `step`, a call that another system answers. At NAME.before the step does not
 * happen; at NAME.after it has happened, and its answer is lost. */
#define WITH_FAILPOINTS(site_name, step, err)                                                      \
    (!FAILPOINT(site_name ".before", ERROR_UNAVAILABLE, err) && (step) &&                          \
     !FAILPOINT(site_name ".after", ERROR_IN_DOUBT, err))
