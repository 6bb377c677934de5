-- $1 letters, $2 their causes, $3 their new causes. Returns when each failed, and both causes.
UPDATE letter l
   SET cause = moved.target
  FROM unnest($1::uuid[], $2::int8[], $3::int8[]) AS moved (id, source, target)
 WHERE l.id = moved.id AND l.id = ANY($1)
RETURNING l.failed_at, moved.source, moved.target;
