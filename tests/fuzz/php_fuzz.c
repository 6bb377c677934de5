/* fuzz/php_fuzz.c: a body as Symfony Messenger serializes it. */
#include "broker/dialects/php.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes body = bytes_of(data, size);
    JsonPointer stamps = {(Bytes[]){BYTES("stamps"), BYTES("-")}, 1};
    JsonPointer last_stamp = {stamps.steps, 2};
    JsonPointer message = {(Bytes[]){BYTES("message")}, 1};

    Bytes changed = php_without(arena, body, last_stamp);
    Bytes before = {0};
    Bytes after = {0};
    g_assert(php_find(arena, body, stamps, &before) == php_find(arena, changed, stamps, &after));
    g_assert(php_find(arena, body, message, &before) == php_find(arena, changed, message, &after));
    g_assert(bytes_equal(before, after));
    return 0;
}
