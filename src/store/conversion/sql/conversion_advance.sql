-- $1 month, $2 the last letter that was converted
UPDATE conversion SET done_to = $2::uuid WHERE month = $1::int8;
