/* fuzz/censor_fuzz.c: a body, a patch, a note or a recorded query, as an erasure reads it. */
#include "letter/erasure/censor.h"

static void check_part(Bytes part, void *context)
{
    const Bytes *text = context;
    g_assert(part.len > 0 && part.data >= text->data &&
             part.data + part.len <= text->data + text->len);
}

static void ignore_word(Word word G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
}

static bool answer(Word word G_GNUC_UNUSED, CensorScope scope G_GNUC_UNUSED, void *removes)
{
    return *(bool *)removes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes bytes = bytes_of(data, size);
    const char *text = bytes_to_text(arena, bytes);
    Fragments fragments = {0};
    query_add_fragments(arena, text, &fragments);
    fragments_sort(&fragments);
    text_split(bytes, check_part, &bytes);
    body_words("body.", bytes, &(WordSink){.add = ignore_word, .fragments = &fragments});

    bool removes = false;
    Censor censor = {.removes = answer, .context = &removes};
    Repair repair = REPAIR__INIT;
    repair.patch = text;
    g_assert(!censor_finds_in_repair(&censor, &repair));
    g_assert(censor_text(&censor, CENSOR_FREE_TEXT, arena, text) == text);
    g_assert(censor_query(&censor, arena, text) == text);

    removes = true;
    const char *kept = censor_text(&censor, CENSOR_FREE_TEXT, arena, text);
    g_assert(g_utf8_validate(kept, -1, NULL));
    g_assert(censor_text(&censor, CENSOR_FREE_TEXT, arena, kept) == kept);
    g_assert(g_utf8_validate(censor_query(&censor, arena, text), -1, NULL));
    return 0;
}
