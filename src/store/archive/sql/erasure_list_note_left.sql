-- $1 list
UPDATE erasure_list SET has_left_some = true WHERE id = $1::uuid;
