-- $1 month
UPDATE archive_month SET settled = true WHERE month = $1::int8;
