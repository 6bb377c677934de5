/* fuzz/traits_fuzz.c: the body of a message. */
#include "letter/retries/body_words.h"
#include "letter/retries/traits.h"

static bool lies_within(Bytes part, const uint8_t *start, const uint8_t *end)
{
    return part.data >= start && part.data + part.len <= end;
}

static void check_words(Bytes body)
{
    WordReader reader = {.body = body};
    const uint8_t *done = body.data;
    for (BodyWord word; body_words_next(&reader, &word);) {
        g_assert(word.text.len > 0 && lies_within(word.text, done, body.data + body.len));
        g_assert(word.name.len == 0 || lies_within(word.name, body.data, word.text.data));
        done = word.text.data + word.text.len;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes body = bytes_of(data, size);
    check_words(body);

    Message message = MESSAGE__INIT;
    Origin place = ORIGIN__INIT;
    message.id = message.correlation_id = BYTES("7");
    message_set_key(&message, BYTES("7"));
    Traits traits = traits_of(&message, body, &place);
    Traits again = traits_of(&message, bytes_copy(arena, body), &place);
    g_assert(traits.count >= 2 && traits.count == again.count);
    for (size_t i = 0; i < traits.count; i++) {
        g_assert(traits.items[i].key == again.items[i].key);
        /* A trait that came twice would take two returns for one. */
        for (size_t n = 0; n < i; n++)
            g_assert(traits.items[i].key != traits.items[n].key);
    }
    return 0;
}
