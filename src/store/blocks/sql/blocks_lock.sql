-- One rewrite at a time, or else each would bring back what the other has removed.
SELECT pg_advisory_xact_lock(1684827920, 0);
