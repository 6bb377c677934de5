-- $1 digests, $2 the import, $3 now, $4 the file. For each in turn: when it was first imported, and
-- which occurrence in this import it is, from 1. Both are NULL when another file had it first.
WITH given AS (
    SELECT *, count(*) OVER (PARTITION BY digest ORDER BY place DESC) - 1 AS later
      FROM unnest($1::uuid[]) WITH ORDINALITY AS given (digest, place)
), counted AS (
    INSERT INTO import_content AS c (digest, received_at, import, seen, file)
    SELECT digest, $3::timestamptz + min(place) * interval '1 microsecond', $2::uuid, count(*),
           $4::uuid
      FROM given GROUP BY digest ORDER BY digest
        ON CONFLICT (digest) DO UPDATE
       SET import = excluded.import, file = excluded.file,
           seen = excluded.seen + CASE c.import WHEN excluded.import THEN c.seen ELSE 0 END
     WHERE c.file IS NULL OR c.file = excluded.file
    RETURNING *
)
SELECT counted.received_at, counted.seen - given.later
  FROM given
  LEFT JOIN counted USING (digest)
 ORDER BY given.place;
