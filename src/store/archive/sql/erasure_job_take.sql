-- $1 the lease in seconds. Erasures take turns.
UPDATE job
   SET lease_ends_at = now() + make_interval(secs => $1::float8), due_at = now()
 WHERE id = (SELECT id
               FROM job
              WHERE due_at <= now() AND is_erasure AND state = 2
                AND (lease_ends_at IS NULL OR lease_ends_at < now())
              ORDER BY due_at
              LIMIT 1
                FOR NO KEY UPDATE SKIP LOCKED)
RETURNING id, (SELECT l.id FROM erasure_list l WHERE l.job = job.id),
          (SELECT has_left_some FROM erasure_list l WHERE l.job = job.id);
