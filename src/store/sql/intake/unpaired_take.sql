-- $1 arrivals, then what each seeks: $2 key, $3 kind of part, $4 least and $5 greatest mark,
-- $6 oldest letter. The nth of equal seekers takes the nth letter that waits. A seeker is returned
-- without a letter when something else waits under its key, and not at all when nothing does.
WITH seekers AS (
    SELECT *, row_number() OVER (PARTITION BY key, kind, low, high, oldest ORDER BY arrival) AS place
      FROM unnest($1::uuid[], $2::uuid[], $3::int8[], $4::uuid[], $5::uuid[], $6::uuid[])
           AS new (arrival, key, kind, low, high, oldest)
     WHERE (SELECT true FROM unpaired u WHERE u.key = new.key AND u.kind = new.kind LIMIT 1)
), waiting AS (
    SELECT sought.*, found.*,
           row_number() OVER (PARTITION BY key, kind, low, high, oldest ORDER BY letter) AS place
      FROM (SELECT key, kind, low, high, oldest, count(*) FROM seekers GROUP BY 1, 2, 3, 4, 5) sought,
           LATERAL (SELECT ctid AS address, letter FROM unpaired u
                     WHERE u.key = sought.key AND u.kind = sought.kind
                       AND u.mark BETWEEN sought.low AND sought.high AND u.letter >= sought.oldest
                     ORDER BY mark, letter LIMIT sought.count) AS found
), taken AS (
    DELETE FROM unpaired WHERE ctid = ANY(ARRAY(SELECT address FROM waiting))
)
SELECT seekers.arrival, waiting.letter
  FROM seekers
  LEFT JOIN waiting USING (key, kind, low, high, oldest, place);
