-- $1 an id older than any plan that is still being made
WITH expired AS (
    DELETE FROM job
     WHERE id IN (SELECT id FROM job WHERE expires_at < now() FOR UPDATE SKIP LOCKED)
    RETURNING id
), chunks AS (
    DELETE FROM job_chunk WHERE job IN (SELECT id FROM expired)
)
DELETE FROM plan_letter WHERE job < $1::uuid;
