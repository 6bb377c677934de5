-- $1 arrivals, $2 their keys, $3 the kind of part that each seeks, $4 the oldest letter to pair with.
-- The nth seeker of a key gets the nth letter that waits under it.
WITH seekers AS (
    SELECT *, row_number() OVER (PARTITION BY key, kind ORDER BY arrival) AS place
      FROM unnest($1::uuid[], $2::uuid[], $3::int8[]) AS new (arrival, key, kind)
), waiting AS (
    SELECT sought.key, sought.kind, found.*,
           row_number() OVER (PARTITION BY sought.key, sought.kind ORDER BY found.letter) AS place
      FROM (SELECT key, kind, count(*) FROM seekers GROUP BY key, kind) AS sought,
           LATERAL (SELECT ctid AS address, letter FROM unpaired u
                     WHERE u.key = sought.key AND u.kind = sought.kind AND u.letter >= $4::uuid
                     ORDER BY letter LIMIT sought.count) AS found
), taken AS (
    DELETE FROM unpaired WHERE ctid = ANY(ARRAY(SELECT address FROM waiting))
)
SELECT seekers.arrival, waiting.letter FROM seekers JOIN waiting USING (key, kind, place);
