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

const char *paged_search_next_token(Call *call, PagedSearch *paged)
{
    paged->token.cursor = paged->search.cursor;
    return paged->search.finished ? "" : page_token_format(call->arena, &paged->token);
}
