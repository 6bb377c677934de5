-- $1 job, $2 place, $3 the letters that are pending again, $4 their revisions, $5 resend
WITH emptied AS (
    DELETE FROM job_chunk WHERE job = $1::uuid AND place = $2::int8 AND cardinality($3::uuid[]) = 0
)
UPDATE job_chunk
   SET held = false, letters = $3::uuid[], revisions = $4::int8[], resend = $5::bool
 WHERE job = $1::uuid AND place = $2::int8 AND cardinality($3::uuid[]) > 0;
