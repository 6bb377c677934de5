/* config/access.h: the settings that say who may see and do what. */
#pragma once
#include "base/lists.h"
#include "config/role.h"
#include "letter/field.h"

typedef struct {
    const char *name;
    Role role;
    const char *sha256; /* 64 hex digits in lower case. */
    TextList teams;     /* Empty when it is not limited to any. */
} TokenConfig;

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
