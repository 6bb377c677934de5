/* broker/activemq/transaction_test.c: the verdict on a transaction, for answers in each order. */
#include "broker/activemq/transaction.h"
#include "support/test.h"

#include <string.h>

/* An answer is a command's digit, then "+" when it succeeded, "-" when it was refused, or "r" when
 * it was rolled back. "E!" is a connection error. 1 is of an earlier transaction, 2 is the begin,
 * the sends follow, and 9 is the commit, which goes out as soon as it may. */
static Answer answer_of(const char *word)
{
    Answer answer = {.is_connection_error = *word == 'E'};
    answer.command = *word == 'E' ? 0 : (uint32_t)g_ascii_digit_value(*word);
    if (word[1] != '+')
        g_snprintf(answer.refusal, sizeof answer.refusal, "%s%s", word,
                   word[1] == 'r' ? " marked rollback only" : "");
    return answer;
}

static void each_answer_counts_for_its_own_command(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *sends; /* "?" asks for an answer, and "." does not. */
        const char *answers;
        Verdict verdict;
        const char *refusal;
    } cases[] = {
        {"", "2+ 9+", VERDICT_COMMITTED, ""},
        {"..?", "2+ 5+ 9+", VERDICT_COMMITTED, ""},
        {"..?", "2+ E!", VERDICT_REFUSED, "E!"},
        {"..?", "E!", VERDICT_REFUSED, "E!"},
        {"..?", "2+ 5+ E!", VERDICT_NONE, "E!"},
        {"..?", "2+ 5+ E! E! 9r", VERDICT_REFUSED, "E!"},
        {"..?", "2+ 5+ 9r", VERDICT_REFUSED, "9r marked rollback only"},
        {"..?", "2+ 5-", VERDICT_REFUSED, "5-"},
        {"..?", "2+ 5+ E! 9+", VERDICT_IN_DOUBT, "E!"},
        {"..?", "2+ 5+ 9-", VERDICT_IN_DOUBT, "9-"},
        {"..?", "1- 2+ 1+ 5+ 1- 5+ 9+", VERDICT_COMMITTED, ""},
        {"?", "2+ 3-", VERDICT_REFUSED, "3-"},
        {"?", "2+ 0-", VERDICT_REFUSED, "0-"},
        {"?", "2+ E!", VERDICT_BROKEN, "E!"},
        {"?", "2-", VERDICT_BROKEN, "2-"},
        {"?", "3+ 9+", VERDICT_NONE, ""},
        {"?", "2+ 3+ E! 9+", VERDICT_COMMITTED, ""},
        {"???", "2+ 5+ 5+ 4+ 9+", VERDICT_NONE, ""},
        {"???", "5+ 4+ 2+ 3+ 9+", VERDICT_COMMITTED, ""},
        {"???", "2+ 5+ 3+ 4-", VERDICT_REFUSED, "4-"},
        {"???", "2+ 5+ 3+ 0-", VERDICT_REFUSED, "0-"},
        {"???", "2+ 3+ 4+ 5+ 4- 9+", VERDICT_IN_DOUBT, "4-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AmqTransaction transaction = {.begin = 2, .send_count = strlen(cases[i].sends)};
        for (uint32_t at = 0; at < transaction.send_count; at++)
            transaction.sends[at] =
                (TransactionSend){.command = 3 + at, .asks = cases[i].sends[at] == '?'};
        Verdict verdict = VERDICT_NONE;
        for (size_t at = 0; at < strlen(cases[i].answers); at += 3) {
            assert_in_range(verdict, VERDICT_NONE, VERDICT_READY);
            if (verdict == VERDICT_READY)
                transaction.commit = 9;
            const char word[] = {cases[i].answers[at], cases[i].answers[at + 1], 0};
            Answer answer = answer_of(word);
            verdict = transaction_hear(&transaction, &answer);
        }
        if (verdict != cases[i].verdict)
            fail_msg("%s with %s gave %d", cases[i].sends, cases[i].answers, verdict);
        assert_string_equal(transaction.refusal.refusal, cases[i].refusal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_answer_counts_for_its_own_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
