-- $1 job, $2 held, $3 how many of its letters
SELECT place, resend, letters[:$3::int8], revisions[:$3::int8],
       cardinality(letters) <= $3::int8
       AND NOT EXISTS (SELECT FROM job_chunk later WHERE job = $1::uuid AND later.place > c.place)
  FROM job_chunk c
 WHERE job = $1::uuid AND held = $2::bool
 ORDER BY place
 LIMIT 1;
