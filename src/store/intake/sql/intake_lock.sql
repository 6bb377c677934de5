-- $1 the batch's key. Waits until that batch's transaction has ended.
SELECT pg_advisory_xact_lock(1684827906, $1::int4);
