-- $1 a query, $2 what takes its place
WITH jobs AS (UPDATE job SET query = $2::text WHERE query = $1::text)
UPDATE audit SET query = $2 WHERE query = $1;
