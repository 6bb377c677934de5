-- $1 holder, $2 seconds
UPDATE archive_lease
   SET leased_until = now() + make_interval(secs => $2::float8)
 WHERE holder = $1::uuid;
