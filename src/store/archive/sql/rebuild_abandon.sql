-- $1 month
SELECT rebuild_abandon($1::int4);
