/* config/role.h: what a caller may do. */
#pragma once
#include "base/error.h"

typedef enum {
    ROLE_REPORTER = 1, /* Reports failures and confirms replays, and nothing else. */
    ROLE_VIEWER,       /* Sees causes, counts, jobs and metadata, but no letter's content. */
    ROLE_SUPPORT,      /* Also reads letters, without what `masks` hide. */
    ROLE_OPERATOR,     /* Reports, reads everything, replays and discards. */
    ROLE_ADMIN,        /* Also erases, imports and archives. */
} Role;

const char *role_name(Role role);
MUST_USE bool role_parse(const char *text, Role *role, Error *err);
