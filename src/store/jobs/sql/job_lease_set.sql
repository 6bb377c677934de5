-- $1 job, $2 fence, $3 the lease in seconds, or NULL to give it up
UPDATE job
   SET leased_until = clock_timestamp() + make_interval(secs => $3::float8)
 WHERE id = $1::uuid AND fence = $2::int8;
