-- $1 job, $2 why the letters that waited for a resend are in doubt (kind 2)
WITH dropped AS (
    DELETE FROM job_chunk WHERE job = $1::uuid AND NOT held RETURNING letters, resend
), doubts AS (
    INSERT INTO job_failure (job, letter, kind, reason)
    SELECT $1::uuid, unnest(letters), 2, $2::text FROM dropped WHERE resend
)
SELECT sum(cardinality(letters)) FILTER (WHERE NOT resend),
       sum(cardinality(letters)) FILTER (WHERE resend)
  FROM dropped;
