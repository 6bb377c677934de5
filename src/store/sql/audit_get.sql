-- $1 id, $2 origins or NULL for any
SELECT id, actor, action, query, note, letters, job, cause, detail,
       (SELECT true FROM discard_chunk WHERE discard = audit.id LIMIT 1)
  FROM audit
 WHERE id = $1::uuid AND ($2::int8[] IS NULL OR (origins <> '{}' AND origins <@ $2));
