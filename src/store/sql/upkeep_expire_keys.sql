-- $1 the oldest letter whose key stays, $2 chunk size. It locks no row before it deletes it, so that
-- the table can be sharded, and therefore checks each again.
DELETE FROM dedupe
 WHERE key = ANY(ARRAY(SELECT key FROM dedupe
                        WHERE letter < $1::uuid AND (passed_by IS NULL OR passed_by < $1)
                        LIMIT $2::int8))
   AND letter < $1 AND (passed_by IS NULL OR passed_by < $1)
   -- Two replicas would deadlock.
   AND (SELECT pg_try_advisory_xact_lock(1684827922, 0));
