/* base/lists.h: lists of texts, of numbers, and of named values. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char **items;
    size_t count;
} TextList;

typedef struct {
    int64_t *items;
    size_t count;
} Numbers;

typedef struct {
    const char *name;
    const char *value;
} Option;

typedef struct {
    Option *items;
    size_t count;
} OptionList;
