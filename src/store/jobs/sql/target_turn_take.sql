-- $1 a hash of the target
SELECT pg_try_advisory_xact_lock(1684827913, $1::int4);
