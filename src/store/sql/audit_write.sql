-- $1 id, $2 actor, $3 action, $4 query, $5 note, $6 letters, $7 job, $8 cause, $9 detail,
-- $10 the causes of its letters
INSERT INTO audit AS a (id, actor, action, query, note, letters, job, cause, detail, origins)
VALUES ($1::uuid, $2::text, $3::text, $4::text, $5::text, $6::int8, $7::text, $8::text, $9::text,
        origins_of_causes($10::int8[]) || (SELECT origins FROM job WHERE id = nullif($7, '')::uuid))
    ON CONFLICT (id) DO UPDATE
   SET letters = a.letters + excluded.letters,
       origins = ARRAY(SELECT DISTINCT unnest(a.origins || excluded.origins));
