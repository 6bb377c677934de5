-- $1 letters, $2 revisions, $3 entries, $4 what takes their place
UPDATE timeline t
   SET entry = new.entry
  FROM unnest($1::uuid[], $2::int8[], $3::bytea[], $4::bytea[]) AS new (letter, revision, old, entry)
 WHERE t.letter = ANY($1) AND t.letter = new.letter AND t.revision = new.revision
   AND t.entry = new.old;
