-- $1 run, $2 letters moved, $3 letters that stayed, $4 their month
WITH counted AS (UPDATE archive_month SET deleted = deleted + $2::int8 WHERE month = $4::int8)
UPDATE archive_run SET moved = moved + $2, stayed = stayed + $3::int8 WHERE id = $1::uuid;
