-- $1 job, $2 place, $3 how many letters were taken, $4 those of them that are held
WITH rest AS (
    INSERT INTO job_chunk (job, place, letters, revisions, resend)
    SELECT job, place + $3::int8, letters[$3::int8 + 1:], revisions[$3::int8 + 1:], resend
      FROM job_chunk
     WHERE job = $1::uuid AND place = $2::int8 AND cardinality(letters) > $3::int8
)
UPDATE job_chunk
   SET held = true, letters = $4::uuid[], revisions = array_fill(0, ARRAY[cardinality($4::uuid[])])
 WHERE job = $1::uuid AND place = $2::int8;
