-- $1 causes, $2 dictionaries. Returns the causes that may have no open letter, the dictionaries
-- that are missing, and whether any business key is registered.
-- Most deltas only add open letters, and are not read. Unless another delta has it, a cause is open
-- if it was at the last fold, or if it was made since.
-- Subqueries hide the arrays' sizes, for which PostgreSQL would plan afresh each time.
SELECT ARRAY(SELECT id FROM unnest((SELECT $1::int8[])) AS new (id)
              WHERE id IN (SELECT unnest(causes) FROM delta
                            WHERE NOT only_opens AND causes && (SELECT $1))
                 OR coalesce((SELECT true FROM folded_counter
                               WHERE cause = new.id AND state IN (1, 2) AND letters > 0
                               ORDER BY month DESC LIMIT 1),
                             (SELECT false FROM folded_counter WHERE cause = new.id LIMIT 1),
                             (SELECT true FROM cause c WHERE c.id = new.id), false) IS FALSE),
       ARRAY(SELECT id FROM unnest((SELECT $2::int8[])) AS new (id)
              WHERE (SELECT true FROM dictionary d WHERE d.id = new.id) IS NULL),
       EXISTS (SELECT FROM business_key);
