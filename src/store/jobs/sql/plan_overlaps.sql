-- $1 a job whose candidates are still there, $2 origins or NULL.
-- The started jobs that have yet to send some, and whether each has other origins.
-- No join: the statistics of plan_letter know nothing of a plan that was just made.
WITH waiting AS (
    SELECT job, letter, revision
      FROM job_chunk, unnest(letters, revisions) AS item (letter, revision)
     WHERE job IN (SELECT id FROM job WHERE state IN (2, 3, 6))
), compared AS (
    SELECT job, bool_or(job = $1::uuid) OVER (PARTITION BY letter, revision) AS is_candidate
      FROM (SELECT job, letter, revision FROM waiting
             UNION ALL
            SELECT job, letter, revision FROM plan_letter
             WHERE job = $1::uuid AND NOT is_precedent AND EXISTS (SELECT FROM waiting)) AS letters
)
SELECT job, count(*), (SELECT NOT origins <@ $2::int8[] FROM job j WHERE j.id = compared.job)
  FROM compared
 WHERE is_candidate AND job <> $1::uuid
 GROUP BY job
 ORDER BY count(*) DESC, job
 LIMIT 10;
