/* json/compare.h: whether two JSON values mean the same. */
#pragma once
#include "json/value.h"

/* Numbers compare as exact decimals, strings unescaped, and objects in any order. */
bool json_same(JsonValue a, JsonValue b);
