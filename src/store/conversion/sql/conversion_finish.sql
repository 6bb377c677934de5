-- $1 month
SELECT conversion_finish($1::int4);
