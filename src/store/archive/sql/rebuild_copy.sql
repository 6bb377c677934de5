-- $1 month
SELECT rebuild_copy($1::int4);
