-- $1 job, $2 fence, $3 the lease in seconds, or NULL to give it up
UPDATE job
   SET lease_ends_at = clock_timestamp() + make_interval(secs => $3::float8)
 WHERE id = $1::uuid AND fence = $2::int8;
