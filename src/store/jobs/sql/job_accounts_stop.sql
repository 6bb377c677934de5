-- $1 jobs, $2 their letters that were not sent, or are in doubt
INSERT INTO job_stopped_account (job, account, letter)
SELECT unsent.job, own.account, unsent.letter
  FROM unnest($1::uuid[], $2::uuid[]) AS unsent (job, letter),
       LATERAL (SELECT account FROM job_account
                 WHERE job = unsent.job AND letter = unsent.letter LIMIT 1) own
    ON CONFLICT DO NOTHING;
