-- $1 job
DELETE FROM plan_letter WHERE job = $1::uuid;
