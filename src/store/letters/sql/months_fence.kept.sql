-- $1 months
SELECT fence_months($1::int4[]);
