/* store/archive/brief.c: a bounded number of attempts. */
#include "store/archive/brief.h"

#include "base/clock.h"
#include "base/thread.h"

enum {
    ATTEMPTS = 12
};

bool brief_retry(Db *db, BriefWork *work, void *context, Error *err)
{
    for (unsigned failures = 1; !work(db, context, err); failures++) {
        /* After a timeout the transaction is still there; after a lost connection it is not. */
        bool timed_out = err->code == ERROR_UNAVAILABLE && db_in_transaction(db);
        db_rollback(db);
        if (!timed_out || failures == ATTEMPTS)
            return false;
        g_usleep((gulong)backoff_us(failures, 200 * MILLISECOND_US, SECOND_US));
    }
    return true;
}
