-- $1 the causes that letters leave, $2 those that they go to, $3 the origins of those, $4 when the
-- regroup began, $5 the title of overflow causes, $6 the most open causes of an origin, $7 the causes
-- that letters have left before. A row for each item of $1, in order.
-- Causes that letters leave take no room, or an origin that one bug has filled could not be merged.
WITH routes AS MATERIALIZED (
    SELECT r.*, (SELECT c FROM cause c WHERE id = source) AS was,
           (SELECT c FROM cause c WHERE id = target) AS goal
      FROM unnest($1::int8[], $2::int8[], $3::int8[])
           WITH ORDINALITY AS r (source, target, origin, place)
), room AS MATERIALIZED (
    SELECT origin,
           $6::int8 - (SELECT count(*)
                         FROM open_causes(ARRAY(SELECT id FROM cause c
                                                 WHERE c.origin = o.origin AND title <> $5::text
                                                EXCEPT SELECT unnest($1 || $7::int8[])))) AS causes
      FROM (SELECT DISTINCT origin FROM routes WHERE (goal).id IS NULL) o
)
SELECT (was).title, (was).muted, (goal).id IS NULL,
       (goal).id IS NULL OR (goal).created_at = $4::timestamptz,
       (goal).muted AND (goal).created_at <> $4, room.causes
  FROM routes LEFT JOIN room USING (origin)
 ORDER BY place;
