-- $1 job, $2 place
SELECT letters FROM job_chunk WHERE job = $1::uuid AND place = $2::int8 AND held;
