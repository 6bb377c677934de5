/* broker/activemq/transaction.c: each answer counts only for the command that it is about. */
#include "broker/activemq/transaction.h"

#include <string.h>

static TransactionSend *send_named(AmqTransaction *transaction, uint32_t command)
{
    for (size_t i = 0; i < transaction->send_count; i++)
        if (transaction->sends[i].command == command)
            return &transaction->sends[i];
    return NULL;
}

static bool may_refuse_a_send(AmqTransaction *transaction, const Answer *refusal)
{
    if (!refusal->is_connection_error)
        return refusal->command == 0 || send_named(transaction, refusal->command);
    for (size_t i = 0; i < transaction->send_count; i++)
        if (!transaction->sends[i].asks)
            return true;
    return false;
}

static bool is_all_answered(const AmqTransaction *transaction)
{
    for (size_t i = 0; i < transaction->send_count; i++)
        if (transaction->sends[i].asks && !transaction->sends[i].is_answered)
            return false;
    return transaction->has_begun;
}

static Verdict refused(AmqTransaction *transaction, const Answer *refusal, Verdict verdict)
{
    if (!*transaction->refusal.refusal)
        transaction->refusal = *refusal;
    return verdict;
}

static Verdict hear_before_commit(AmqTransaction *transaction, const Answer *answer)
{
    if (!*answer->refusal) {
        TransactionSend *send = send_named(transaction, answer->command);
        if (send)
            send->is_answered = true;
        transaction->has_begun |= answer->command == transaction->begin;
    } else if (may_refuse_a_send(transaction, answer)) {
        return refused(transaction, answer, VERDICT_REFUSED);
    } else if (answer->is_connection_error || answer->command == transaction->begin) {
        return refused(transaction, answer, VERDICT_BROKEN);
    }
    return is_all_answered(transaction) ? VERDICT_READY : VERDICT_NONE;
}

/* Any other refusal of a commit may come after the store has written it. */
static bool says_rolled_back(const char *refusal)
{
    return strstr(refusal, "TransactionRolledBackException") ||
           strstr(refusal, "marked rollback only");
}

static Verdict hear_after_commit(AmqTransaction *transaction, const Answer *answer)
{
    bool is_refusal = *answer->refusal;
    if (answer->command != transaction->commit)
        return is_refusal && may_refuse_a_send(transaction, answer)
                   ? refused(transaction, answer, VERDICT_NONE)
                   : VERDICT_NONE;
    if (is_refusal)
        return refused(transaction, answer,
                       says_rolled_back(answer->refusal) ? VERDICT_REFUSED : VERDICT_IN_DOUBT);
    /* It committed without a message that it refused, and did not say which. */
    return *transaction->refusal.refusal ? VERDICT_IN_DOUBT : VERDICT_COMMITTED;
}

Verdict transaction_hear(AmqTransaction *transaction, const Answer *answer)
{
    return transaction->commit ? hear_after_commit(transaction, answer)
                               : hear_before_commit(transaction, answer);
}
