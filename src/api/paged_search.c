/* api/paged_search.c: between page tokens and the store's cursor. */
#include "api/paged_search.h"

bool paged_search_open(Call *call, const char *query, const char *page_token, PagedSearch *out,
                       Error *err)
{
    Query *parsed = NULL;
    if (!page_token_parse(page_token, &out->token, err) ||
        !request_query(call, query, out->token.now_us, &parsed, err))
        return false;
    out->search = (Search){.query = parsed, .cursor = out->token.cursor};
    return true;
}

/* Text that is not UTF-8 grows when it is made presentable, and may overfill the page. */
size_t paged_search_present(Call *call, PagedSearch *paged, Found found)
{
    for (size_t i = 0; i < found.count; i++)
        letter_make_presentable(call->arena, found.letters[i]);
    size_t count = page_that_fits((void **)found.letters, found.count);
    if (count < found.count) {
        paged->search.cursor = id_of(found.letters[count - 1]->id);
        paged->search.finished = false;
    }
    return count;
}

const char *paged_search_next_token(Call *call, PagedSearch *paged)
{
    paged->token.cursor = paged->search.cursor;
    return paged->search.finished ? "" : page_token_format(call->arena, &paged->token);
}
