-- $1 job, $2 held, $3 how many of its letters
SELECT place, resend, letters[:$3::int8], revisions[:$3::int8]
  FROM job_chunk
 WHERE job = $1::uuid AND held = $2::bool
 ORDER BY place
 LIMIT 1;
