-- $1 job, $2 the letter to go on after, $3 limit
SELECT letter, kind, reason
  FROM job_failure
 WHERE job = $1::uuid AND letter > $2::uuid
 ORDER BY letter
 LIMIT $3::int8;
