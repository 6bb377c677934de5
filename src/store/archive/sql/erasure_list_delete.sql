-- $1 list
DELETE FROM erasure_list WHERE id = $1::uuid;
