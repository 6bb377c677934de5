-- $1 job, $2 seconds until its next turn, $3 what it waits for
UPDATE job
   SET lease_ends_at = now() + make_interval(secs => $2::float8), detail = $3::text
 WHERE id = $1::uuid AND state = 2;
