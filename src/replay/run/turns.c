/* replay/run/turns.c: the targets that are being filled. There are about as many as running jobs.
 */
#include "replay/run/turns.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *taken;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool turn_begin(const char *target)
{
    pthread_mutex_lock(&lock);
    bool is_free = !g_slist_find_custom(taken, target, compare_names);
    if (is_free)
        taken = g_slist_prepend(taken, (void *)target);
    pthread_mutex_unlock(&lock);
    return is_free;
}

void turn_end(const char *target)
{
    pthread_mutex_lock(&lock);
    taken = g_slist_remove(taken, target);
    pthread_mutex_unlock(&lock);
}
