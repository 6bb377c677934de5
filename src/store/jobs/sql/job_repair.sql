-- $1 job
SELECT repair FROM job WHERE id = $1::uuid;
