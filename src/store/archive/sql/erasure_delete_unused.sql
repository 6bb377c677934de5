-- $1 dictionaries that were unused, $2 the oldest letter that may have used one since,
-- $3 causes that had no letter, $4 origins that stay.
-- Also deletes the causes that are left with no letter, in the store or out of it, and the origins
-- that are left with no cause. Returns how many of each. The deltas must have been folded.
WITH dictionaries AS (
    DELETE FROM dictionary
     WHERE cardinality($1::int8[]) > 0
       AND id = ANY(ARRAY(SELECT unnest($1)
                          EXCEPT SELECT unnest(dictionaries) FROM block WHERE id >= $2::uuid))
    RETURNING 1
), causes AS (
    DELETE FROM cause c
     WHERE id IN (SELECT cause FROM erasure WHERE taken UNION ALL SELECT unnest($3::int8[]))
       AND NOT EXISTS (SELECT FROM folded_trend WHERE cause = c.id AND letters > 0)
       AND NOT EXISTS (SELECT FROM folded_counter WHERE cause = c.id AND letters > 0)
    RETURNING id, origin
), trends AS (
    DELETE FROM folded_trend WHERE cause IN (SELECT id FROM causes)
), counters AS (
    DELETE FROM folded_counter WHERE cause IN (SELECT id FROM causes)
), origins AS (
    DELETE FROM origin o
     USING (SELECT origin, count(*) FROM causes GROUP BY origin) AS gone
     WHERE o.id = gone.origin AND o.id <> ALL($4::int8[])
       AND (SELECT count(*) FROM cause WHERE origin = o.id) = gone.count
       AND (SELECT true FROM letter WHERE origin = o.id LIMIT 1) IS NULL
    RETURNING 1
)
SELECT 'stack traces', count(*) FROM dictionaries
 UNION ALL SELECT 'causes', count(*) FROM causes
 UNION ALL SELECT 'names of queues', count(*) FROM origins;
