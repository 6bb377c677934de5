-- $1 job, $2 its query without values, $3 the run that completes it, or NULL
WITH list AS (DELETE FROM erasure_list WHERE job = $1::uuid)
UPDATE job SET query = $2::text, erasure_run = $3::uuid WHERE id = $1::uuid;
