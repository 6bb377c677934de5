/* api/methods.c: a row for each RPC in proto/dlo. */
#include "api/methods.h"

const Method api_methods[] = {
    {0},
};
