-- $1 job. Drops what only an unfinished job needs.
WITH deaths AS (DELETE FROM job_death WHERE job = $1::uuid),
     redirects AS (DELETE FROM job_redirect WHERE job = $1::uuid),
     accounts AS (DELETE FROM job_account WHERE job = $1::uuid),
     stopped AS (DELETE FROM job_stopped_account WHERE job = $1::uuid)
UPDATE job SET repair = NULL WHERE id = $1::uuid;
