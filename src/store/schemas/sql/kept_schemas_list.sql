-- $1 limit. Gives the latest ids, and one id of every other origin.
SELECT origin, id, registry, place <= $1::int8
  FROM (SELECT origin, id, registry, row_number() OVER (ORDER BY since DESC) AS place,
               row_number() OVER (PARTITION BY origin ORDER BY since DESC) AS place_in_origin
          FROM kept_schema_id) AS ranked
 WHERE place <= $1 OR place_in_origin = 1
 ORDER BY place DESC;
