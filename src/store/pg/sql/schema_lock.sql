SELECT pg_advisory_xact_lock(1684827904, 0);
