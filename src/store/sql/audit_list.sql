-- $1 least id, $2 the id to stay below, $3 actor or '', $4 action or '', $5 limit,
-- $6 whether reads are left out, $7 origins or NULL for any
SELECT id, actor, action, query, note, letters, job, cause, detail,
       (SELECT true FROM discard_chunk WHERE discard = audit.id LIMIT 1)
  FROM audit
 WHERE id >= $1::uuid AND id < $2::uuid
   AND $3::text IN ('', actor) AND lower($4::text) IN ('', action)
   AND NOT ($6::bool AND answers IS NOT NULL)
   AND ($7::int8[] IS NULL OR (origins <> '{}' AND origins <@ $7))
 ORDER BY id DESC
 LIMIT $5::int8;
