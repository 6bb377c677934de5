-- $1 origins. Leaves out the causes whose letters have all been moved.
SELECT id, origin
  FROM cause c
 WHERE origin = ANY($1::int8[])
   AND (SELECT bool_or(letters > 0) FROM folded_trend WHERE cause = c.id) IS NOT FALSE;
