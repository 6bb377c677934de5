-- One fold at a time.
SELECT pg_advisory_xact_lock(1684827921, 0);
