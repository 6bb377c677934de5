-- $1 rule
SELECT FROM rule WHERE name = $1::text FOR NO KEY UPDATE;
