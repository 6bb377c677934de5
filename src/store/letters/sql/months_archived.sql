-- $1 first month, $2 last month
SELECT month FROM month WHERE archived AND month BETWEEN $1::int8 AND $2::int8 ORDER BY month;
