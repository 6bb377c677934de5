-- $1 causes, $2 dictionaries. Returns the causes that have no open letter, the dictionaries that
-- are missing, and whether any business key is registered.
-- Subqueries hide the arrays' sizes, for which PostgreSQL would plan afresh each time.
SELECT ARRAY(SELECT id FROM unnest((SELECT $1::int8[])) AS id
              WHERE (SELECT true FROM counter
                      WHERE cause = id AND state IN (1, 2) AND letters > 0 LIMIT 1) IS NULL),
       ARRAY(SELECT id FROM unnest((SELECT $2::int8[])) AS new (id)
              WHERE (SELECT true FROM dictionary d WHERE d.id = new.id) IS NULL),
       EXISTS (SELECT FROM business_key);
