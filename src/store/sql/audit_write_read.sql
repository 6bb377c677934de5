-- $1 id, $2 actor, $3 action, $4 query, $5 detail, $6 letters, $7 their causes, $8 the answer's
-- digest, $9 the least id of an entry that it may join. A standby that is away must not stop reads.
WITH recent AS (
    SELECT id, $8::int8 = ANY(answers) AS has_answer
      FROM audit
     WHERE answers IS NOT NULL AND actor = $2::text AND hashtext(query) = hashtext($4::text)
       AND id > $9::uuid AND action = $3::text AND query = $4 AND detail = $5::text
     ORDER BY id DESC
     LIMIT 1
)
INSERT INTO audit AS a (id, actor, action, query, note, letters, job, cause, detail, origins, answers)
SELECT coalesce((SELECT id FROM recent), $1::uuid), $2, $3, $4, '', $6::int8, '', '', $5,
       origins_of_causes($7::int8[]), ARRAY[$8]
 WHERE NOT EXISTS (SELECT FROM recent WHERE has_answer)
   AND set_config('synchronous_commit', 'local', true) = 'local'
    ON CONFLICT (id) DO UPDATE
   SET letters = a.letters + excluded.letters,
       origins = ARRAY(SELECT DISTINCT unnest(a.origins || excluded.origins)),
       answers = (excluded.answers || a.answers)[1:100];
