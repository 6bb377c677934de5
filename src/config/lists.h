/* config/lists.h: the two kinds of list that settings of any section may be. */
#pragma once
#include <stddef.h>

typedef struct {
    const char **items;
    size_t count;
} TextList;

typedef struct {
    const char *name;
    const char *value;
} Option;

typedef struct {
    Option *items;
    size_t count;
} OptionList;
