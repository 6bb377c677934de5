-- $1 a job that is not made after all
WITH accounts AS (DELETE FROM job_account WHERE job = $1::uuid)
DELETE FROM job_failure WHERE job = $1::uuid;
