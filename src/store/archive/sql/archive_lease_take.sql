-- $1 the new holder, $2 seconds. Only when a run waits.
UPDATE archive_lease
   SET holder = $1::uuid, leased_until = now() + make_interval(secs => $2::float8)
 WHERE holder = (SELECT holder FROM archive_lease
                  WHERE leased_until < now()
                    AND EXISTS (SELECT FROM archive_run WHERE ended_at IS NULL)
                    FOR UPDATE SKIP LOCKED);
