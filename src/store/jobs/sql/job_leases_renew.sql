-- $1 jobs, $2 their fences, $3 the lease in seconds. A locked job waits for the next time.
UPDATE job
   SET lease_ends_at = now() + make_interval(secs => $3::float8)
 WHERE id IN (SELECT id
                FROM job JOIN unnest($1::uuid[], $2::int8[]) AS lease (id, fence) USING (id, fence)
               WHERE lease_ends_at < now() + make_interval(secs => $3::float8 * 0.9)
                 FOR NO KEY UPDATE OF job SKIP LOCKED);
