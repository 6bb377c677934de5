-- $1 letters, $2 their revisions, $3 rule. A letter is matched again when its second part comes.
INSERT INTO compensation AS c (letter, revision, rule)
SELECT letter, revision, $3::text
  FROM unnest($1::uuid[], $2::int8[]) AS new (letter, revision)
 ORDER BY letter
    ON CONFLICT (letter) DO UPDATE SET revision = excluded.revision, rule = excluded.rule
 WHERE c.attempts = 0;
