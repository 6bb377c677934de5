/* base/lists.h: lists of texts, and of named values. */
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
