-- $1 month
SELECT fence_month_exclusively($1::int4);
