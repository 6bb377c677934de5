-- $1 the new holder, $2 seconds. Only when a month is due.
UPDATE archive_lease
   SET holder = $1::uuid, lease_ends_at = now() + make_interval(secs => $2::float8)
 WHERE holder = (SELECT holder FROM archive_lease
                  WHERE lease_ends_at < now() AND EXISTS (SELECT FROM retention_month_due)
                    FOR UPDATE SKIP LOCKED);
