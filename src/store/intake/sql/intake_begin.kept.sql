-- $1 months, $2 the batch's key. Returns whether letters of 0.1.0 are still to be converted,
-- and whether copies were sent of late.
-- Its commit is sent together with its writes, so only the server can end a wait beyond doubt.
SELECT EXISTS (SELECT FROM conversion),
       (SELECT max(sent_at) FROM copy_sent) IS NOT NULL, fence_months($1::int4[]),
       pg_advisory_xact_lock(1684827906, $2::int4)
  FROM set_config('lock_timeout', '8s', true);
