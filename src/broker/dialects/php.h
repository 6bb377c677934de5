/* broker/dialects/php.h: a body that holds a PHP object, as Symfony Messenger writes it by default:
 * serialize(), then addslashes(), then base64 if the result is not UTF-8. */
#pragma once
#include "json/pointer.h"

/* A step names a property of any visibility or an array's key; `-` is the last member. `value` is a
 * string's bytes or a number's digits, and empty for anything else. False for any other body. */
bool php_find(Arena *arena, Bytes body, JsonPointer pointer, Bytes *value);
/* The body without that member, or the same body. PHP refers to an object that it has written
 * before by its position, so a body with such references keeps the member under a spoilt name. */
Bytes php_without(Arena *arena, Bytes body, JsonPointer pointer);
