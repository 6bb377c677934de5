-- $1 dictionaries that were unused, $2 the oldest letter that may have used one since.
-- Also deletes the causes that are left with no letter, in the store or out of it.
WITH dictionaries AS (
    DELETE FROM dictionary
     WHERE cardinality($1::int8[]) > 0
       AND id = ANY(ARRAY(SELECT unnest($1)
                          EXCEPT SELECT dictionary FROM part
                                  WHERE letter >= $2::uuid AND dictionary = ANY($1)))
), causes AS (
    DELETE FROM cause c
     WHERE id IN (SELECT cause FROM erasure WHERE taken)
       AND NOT EXISTS (SELECT FROM trend WHERE cause = c.id AND letters > 0)
       AND NOT EXISTS (SELECT FROM counter WHERE cause = c.id AND letters > 0)
    RETURNING id
), trends AS (
    DELETE FROM trend WHERE cause IN (SELECT id FROM causes)
)
DELETE FROM counter WHERE cause IN (SELECT id FROM causes);
