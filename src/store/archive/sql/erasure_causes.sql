-- The causes of the erased letters, each with one of its letters that is left, if any is.
SELECT cause, (SELECT id FROM letter l WHERE l.cause = erased.cause ORDER BY id LIMIT 1)
  FROM (SELECT DISTINCT cause FROM erasure WHERE taken) AS erased
 WHERE (SELECT true FROM cause c WHERE c.id = erased.cause);
