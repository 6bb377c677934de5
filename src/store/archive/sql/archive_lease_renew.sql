-- $1 holder, $2 seconds
UPDATE archive_lease
   SET lease_ends_at = now() + make_interval(secs => $2::float8)
 WHERE holder = $1::uuid;
