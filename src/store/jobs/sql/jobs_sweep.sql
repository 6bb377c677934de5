-- $1 an id older than any plan that is still being made
WITH expired AS (
    DELETE FROM job
     WHERE id IN (SELECT id FROM job WHERE expires_at < now() FOR UPDATE SKIP LOCKED)
    RETURNING id
), chunks AS (
    DELETE FROM job_chunk WHERE job IN (SELECT id FROM expired)
), redirects AS (
    DELETE FROM job_redirect WHERE job IN (SELECT id FROM expired)
), accounts AS (
    DELETE FROM job_account WHERE job IN (SELECT id FROM expired)
), failures AS (
    DELETE FROM job_failure WHERE job IN (SELECT id FROM expired)
), plans AS (
    DELETE FROM job_plan WHERE job IN (SELECT id FROM expired)
), claims AS (
    -- A claim matters only to a job that was planned before it, and has not ended.
    DELETE FROM once_claim
     WHERE value IN (SELECT value FROM once_claim
                      WHERE claim < (SELECT id FROM job WHERE state IN (2, 3, 6)
                                     UNION ALL SELECT id FROM job WHERE expires_at IS NOT NULL
                                     UNION ALL SELECT $1::uuid
                                     ORDER BY 1 LIMIT 1)
                        FOR UPDATE SKIP LOCKED)
)
DELETE FROM plan_letter WHERE job < $1::uuid;
