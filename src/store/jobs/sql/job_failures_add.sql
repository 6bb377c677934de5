-- $1 jobs, $2 letters, $3 kinds, $4 reasons
INSERT INTO job_failure (job, letter, kind, reason)
SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::int8[], $4::text[]);
