/* access/masks/secrets.h: the masked values of one letter, and hiding them where text repeats them.
 * Only letters and digits are compared, without their case, and with escapes undone. So "4111 11"
 * is found in "4111-11", and "ann@example.com" in "Ann%40example.com". */
#pragma once
#include "base/bytes.h"

#define MASKED "[masked]"

typedef struct Secrets Secrets;
Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

void secrets_add(Secrets *secrets, Bytes value);
/* Whether all of them can be looked for in so many bytes, within a bounded time. */
bool secrets_can_search(const Secrets *secrets, size_t size);
/* Forgets the latest ones, until they can. */
void secrets_shed(Secrets *secrets, size_t size);

/* Puts MASKED in place of each. Gives `text` itself when it has none, or else a copy with a NUL. */
Bytes secrets_hide(Secrets *secrets, Arena *arena, Bytes text);
