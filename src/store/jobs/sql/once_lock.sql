-- One claim at a time, so that each sees the letters of the one before as held.
SELECT pg_advisory_xact_lock(1684827912, 0);
