SELECT pg_advisory_xact_lock(1684827940, 0);
