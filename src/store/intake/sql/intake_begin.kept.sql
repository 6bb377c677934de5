-- $1 months, $2 the batch's key
SELECT fence_months($1::int4[]), pg_advisory_xact_lock(1684827906, $2::int4);
