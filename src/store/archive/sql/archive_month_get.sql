-- $1 month
SELECT manifest FROM archive_month WHERE month = $1::int8;
