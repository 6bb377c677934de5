-- $1 locked letters, $2 their months, $3 the jobs that last held them
-- A job that has not ended may yet reopen a letter that it sent, and counts its second death.
(SELECT id
   FROM unnest($1::uuid[], $2::int8[], $3::uuid[]) AS given (id, month, job)
  WHERE (SELECT true FROM job j WHERE j.id = given.job AND j.ended_at IS NULL) IS NULL
    -- The archive may have an older copy of it, which only a run brings up to date.
    AND month NOT IN (SELECT month FROM archive_month JOIN month USING (month)
                       WHERE NOT settled OR (archived AND restored_at IS NOT NULL)))
EXCEPT
-- A job that was started is still to send these.
SELECT id
  FROM job_chunk, unnest(letters) AS id
 WHERE job = ANY(ARRAY(SELECT id FROM job WHERE state IN (2, 3, 6)))
   AND id BETWEEN (SELECT id FROM unnest($1) AS id ORDER BY id LIMIT 1)
              AND (SELECT id FROM unnest($1) AS id ORDER BY id DESC LIMIT 1);
