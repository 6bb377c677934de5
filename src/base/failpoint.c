/* base/failpoint.c: arming, listing and firing. */
#include "base/failpoint.h"

#ifdef DLO_FAILPOINTS
#include "base/log.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* The linker defines both ends of the section. */
extern Failpoint *sites[] __asm__("__start_failpoints");
extern Failpoint *sites_end[] __asm__("__stop_failpoints");

static const char *const MODE_NAMES[] = {
    [FAILPOINT_OFF] = "off",
    [FAILPOINT_ONCE] = "once",
    [FAILPOINT_ALWAYS] = "always",
    [FAILPOINT_KILL] = "kill",
};

bool failpoint_fires(Failpoint *site, ErrorCode code, Error *err)
{
    if (site->mode == FAILPOINT_OFF)
        return false;
    uint64_t earlier_hits = atomic_fetch_add(&site->hits, 1);
    if (earlier_hits < site->skip || (site->mode == FAILPOINT_ONCE && earlier_hits > site->skip))
        return false;
    log_warn("failpoint fired", LOG_TEXT("failpoint", site->name),
             LOG_TEXT("mode", MODE_NAMES[site->mode]));
    if (site->mode == FAILPOINT_KILL)
        (void)raise(SIGKILL);
    error_set(err, code, "failpoint %s fired", site->name);
    return true;
}

static Failpoint *find_site(const char *name)
{
    for (Failpoint **site = sites; site != sites_end; site++)
        if (g_str_equal((*site)->name, name))
            return *site;
    return NULL;
}

static bool parse_mode(const char *name, FailpointMode *out)
{
    for (size_t mode = 0; name && mode < G_N_ELEMENTS(MODE_NAMES); mode++) {
        if (g_str_equal(MODE_NAMES[mode], name)) {
            *out = (FailpointMode)mode;
            return true;
        }
    }
    return false;
}

static bool arm(const char *setting, Error *err)
{
    g_auto(GStrv) words = g_strsplit_set(setting, "=@", 3);
    Failpoint *site = words[0] ? find_site(words[0]) : NULL;
    FailpointMode mode = FAILPOINT_OFF;
    guint64 skip = 0;
    if (!site)
        return error_set(err, ERROR_INVALID, "\"%s\" names no failpoint", setting);
    if (!parse_mode(words[1], &mode) ||
        (words[2] && !g_ascii_string_to_unsigned(words[2], 10, 0, G_MAXUINT64, &skip, NULL)))
        return error_set(err, ERROR_INVALID, "\"%s\" is not NAME=once|always|kill[@SKIP]", setting);
    site->mode = mode;
    site->skip = skip;
    atomic_store(&site->hits, 0);
    return true;
}

bool failpoints_arm(const char *settings, Error *err)
{
    g_auto(GStrv) each = g_strsplit(settings, ",", -1);
    for (char **setting = each; *setting; setting++)
        if (!arm(*setting, err))
            return false;
    return true;
}

void failpoints_start(void)
{
    const char *settings = g_getenv("DLO_FAILPOINTS");
    Error err;
    if (g_strcmp0(settings, "list") == 0) {
        for (Failpoint **site = sites; site != sites_end; site++)
            (void)puts((*site)->name);
        exit(EXIT_SUCCESS);
    }
    if (settings && !failpoints_arm(settings, &err)) {
        (void)fprintf(stderr, "DLO_FAILPOINTS: %s\n", err.message);
        exit(error_status(err.code).exit_status);
    }
}
#endif
