-- $1 job, $2 detail
UPDATE job SET detail = $2::text WHERE id = $1::uuid;
