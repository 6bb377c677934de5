-- $1 jobs to pass over, $2 whether to take over from a lost worker, $3 the lease in seconds
UPDATE job
   SET fence = fence + 1, lease_ends_at = now() + make_interval(secs => $3::float8)
 WHERE id = (SELECT id
               FROM job
              WHERE due_at <= now() AND NOT is_erasure
                AND (lease_ends_at IS NULL OR ($2::bool AND lease_ends_at < now()))
                AND id <> ALL ($1::uuid[])
              ORDER BY due_at
              LIMIT 1
                FOR NO KEY UPDATE SKIP LOCKED)
RETURNING id, fence;
