-- $1 which of the alerts' rounds
SELECT pg_try_advisory_xact_lock(1684827991, $1::int4);
