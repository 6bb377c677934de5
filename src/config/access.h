/* config/access.h: the settings that say who may see and do what. */
#pragma once
#include "base/lists.h"
#include "config/role.h"
#include "letter/field.h"

typedef struct {
    const char *name;
    Role role;
    const char *sha256;  /* 64 hex digits in lower case. */
    TextList teams;      /* Empty when it is not limited to any. */
    const char *expires; /* NULL when it never does. */
    int64_t expires_us;
} TokenConfig;

/* Starts the actor and the subject of whoever signed on, and no token's name beside them. */
#define SIGN_ON_PREFIX "sso:"

typedef struct {
    const char *name; /* As the provider spells it. */
    Role role;
    TextList teams; /* Empty when it is not limited to any. */
} GroupConfig;

typedef struct {
    const char *issuer; /* NULL without single sign-on. */
    const char *client_id;
    const char *audience; /* Of access tokens. NULL when callers send ID tokens. */
    TextList scopes;      /* Empty when dlo chooses them. */
    const char *groups_claim;
    const char *name_claim; /* Or NULL. */
    const char *ca_file;    /* Or NULL. */
    struct {
        GroupConfig *items;
        size_t count;
    } groups;
} OidcConfig;

typedef struct {
    const char *name;
    TextList origins; /* Each is BROKER/QUEUE, and the first slash parts the two patterns. */
} TeamConfig;

typedef struct {
    TeamConfig *items;
    size_t count;
} TeamList;

/* NULL when none has that name. */
const TeamConfig *team_find(const TeamList *teams, const char *name);

typedef struct {
    Field field; /* Never a business key, but the field that the key stands for. */
} MaskConfig;

typedef struct {
    MaskConfig *items;
    size_t count;
} MaskList;
