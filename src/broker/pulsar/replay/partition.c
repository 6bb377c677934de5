/* broker/pulsar/replay/partition.c: without evidence, the default hash of the Java client. */
#include "broker/pulsar/replay/partition.h"

#include "letter/pulsar.h"

/* String.hashCode, which goes over UTF-16. */
static uint32_t java_hash(Arena *arena, Bytes text)
{
    uint32_t hash = 0;
    for (const char *at = bytes_to_text(arena, text); *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character > 0xffff) {
            hash = 31 * hash + 0xd800 + ((character - 0x10000) >> 10);
            character = 0xdc00 + (character & 0x3ff);
        }
        hash = 31 * hash + character;
    }
    return hash & INT32_MAX;
}

int pulsar_choose_partition(const Message *message, int count, int known, uint64_t turn)
{
    if (known >= 0 && known < count)
        return known;
    const PulsarProperties *pulsar = message->pulsar;
    bool has_ordering_key = pulsar && pulsar->ordering_key_value_case;
    if (!message->key_value_case && !has_ordering_key)
        return (int)(turn % (uint64_t)count);
    g_autoptr(Arena) arena = arena_new();
    Bytes key = message->key_value_case ? pulsar_key_text(arena, message) : pulsar->ordering_key;
    return (int)(java_hash(arena, key) % (uint32_t)count);
}
