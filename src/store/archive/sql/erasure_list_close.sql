-- $1 list, $2 its job, or NULL if it needs no approval
UPDATE erasure_list SET job = $2::uuid, is_allowed = $2 IS NULL WHERE id = $1::uuid;
