/* search/totals/chains.c: a letter marks all the letters before it in its chain. A letter that is
 * marked, or comes upon a mark on its way back, is folded. So each link is followed once. */
#include "search/totals/chains.h"

#include "base/clock.h"

#include <stdlib.h>

/* A later death has the smaller id if its replica's clock is behind. */
#define CLOCK_SKEW_US (10 * MINUTE_US)

typedef struct {
    Id id;
    Id previous;
    uint32_t replay_count;
    bool is_gone;
} ChainLink;

void chains_clear(Chains *chains)
{
    g_clear_pointer(&chains->marks, g_tree_destroy);
}

static int order_keys(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return id_order(a, b);
}

static bool is_marked(const Chains *chains, Id id)
{
    const IdList *earlier = &chains->earlier;
    return g_tree_lookup(chains->marks, &id) ||
           (earlier->count > 0 &&
            bsearch(&id, earlier->items, earlier->count, sizeof id, id_order));
}

static void mark(Chains *chains, Id id)
{
    g_tree_insert(chains->marks, g_memdup2(&id, sizeof id), GUINT_TO_POINTER(chains->walk));
}

static void want_link(const Chains *chains, Id id, GTree *links, Arena *arena, IdList *wanted)
{
    if (!id_is_set(id) || is_marked(chains, id) || g_tree_lookup(links, &id))
        return;
    ChainLink *link = ARENA_NEW(arena, ChainLink, 1);
    link->id = id;
    g_tree_insert(links, link, link);
    ARENA_APPEND(arena, wanted->items, wanted->count, id);
}

/* Loads one step back in all chains at once, until each has ended or met a mark. */
static bool load_links(Chains *chains, IdList wanted, GTree *links, Arena *arena, Error *err)
{
    size_t mark_count = chains->earlier.count + (size_t)g_tree_nnodes(chains->marks);
    while (mark_count + (size_t)g_tree_nnodes(links) <= chains->marks_max) {
        if (wanted.count == 0)
            return true;
        g_autoptr(Arena) scratch = arena_new();
        Letter **letters = ARENA_NEW(scratch, Letter *, wanted.count);
        if (!chains->load(chains->context, wanted, scratch, letters, err))
            return false;
        IdList next = {0};
        for (size_t i = 0; i < wanted.count; i++) {
            ChainLink *link = g_tree_lookup(links, &wanted.items[i]);
            link->is_gone = !letters[i];
            if (link->is_gone)
                continue;
            link->previous = id_of(letters[i]->previous_id);
            link->replay_count = letters[i]->replay_count;
            want_link(chains, link->previous, links, arena, &next);
        }
        wanted = next;
    }
    return error_set(err, ERROR_TOO_LARGE,
                     "totals follow at most %zu earlier deaths at once. Narrow the query, or count "
                     "every letter",
                     chains->marks_max);
}

static bool walk_back(Chains *chains, const Letter *letter, GTree *links)
{
    ChainLink own = {id_of(letter->id), id_of(letter->previous_id), letter->replay_count, false};
    if (is_marked(chains, own.id))
        return true;
    chains->walk++;
    bool is_continued =
        letter->state == STATE__STATE_DIED_AGAIN || letter->state == STATE__STATE_RETURNED;
    if (is_continued)
        mark(chains, own.id);
    for (const ChainLink *link = &own; id_is_set(link->previous);) {
        /* Imported letters may be linked in a circle. */
        if (GPOINTER_TO_UINT(g_tree_lookup(chains->marks, &link->previous)) == chains->walk)
            break;
        if (is_marked(chains, link->previous))
            return true;
        mark(chains, link->previous);
        const ChainLink *previous = g_tree_lookup(links, &link->previous);
        chains->gap_count += previous->is_gone && link->replay_count > 1;
        link = previous;
    }
    chains->continued_count += is_continued;
    return false;
}

bool chains_fold(Chains *chains, Letter *const *letters, size_t count, bool *is_folded, Error *err)
{
    if (!chains->marks)
        chains->marks = g_tree_new_full(order_keys, NULL, g_free, NULL);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GTree) links = g_tree_new(id_order);
    IdList wanted = {0};
    for (size_t i = 0; i < count; i++)
        if (*letters[i]->previous_id && !is_marked(chains, id_of(letters[i]->id)))
            want_link(chains, id_of(letters[i]->previous_id), links, arena, &wanted);
    if (!load_links(chains, wanted, links, arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        is_folded[i] = walk_back(chains, letters[i], links);
    return true;
}

size_t chains_keep(const Chains *chains, Id cursor, GByteArray *out)
{
    Id end = id_is_set(cursor) ? id_floor(id_time_us(cursor) + CLOCK_SKEW_US) : id_ceiling();
    GTreeNode *node = chains->marks ? g_tree_node_first(chains->marks) : NULL;
    size_t count = 0;
    for (size_t at = 0; node || at < chains->earlier.count; count++) {
        const Id *id = node ? g_tree_node_key(node) : NULL;
        if (!id || (at < chains->earlier.count && id_compare(chains->earlier.items[at], *id) < 0))
            id = &chains->earlier.items[at++];
        else
            node = g_tree_node_next(node);
        if (id_compare(*id, end) >= 0)
            break;
        g_byte_array_append(out, id->bytes, sizeof id->bytes);
    }
    return count;
}
