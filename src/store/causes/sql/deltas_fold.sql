-- Moves the deltas that this statement sees into the sums. Returns how many letters they moved.
WITH counters AS (
    INSERT INTO folded_counter AS c (cause, month, state, letters)
    SELECT cause, month, state, sum(letters) FROM counter_delta GROUP BY 1, 2, 3
        ON CONFLICT (cause, month, state) DO UPDATE SET letters = c.letters + excluded.letters
), trends AS (
    INSERT INTO folded_trend AS t (cause, hour, letters, first_at, last_at)
    SELECT cause, hour, sum(letters), min(first_at), max(last_at) FROM trend_delta GROUP BY 1, 2
        ON CONFLICT (cause, hour) DO UPDATE
       SET letters = t.letters + excluded.letters,
           first_at = least(t.first_at, excluded.first_at),
           last_at = greatest(t.last_at, excluded.last_at)
), keys AS (
    UPDATE business_key k
       SET found = k.found + d.found, missing = k.missing + d.missing
      FROM (SELECT name, selector, sum(found) AS found, sum(missing) AS missing
              FROM key_delta GROUP BY 1, 2) d
     WHERE (k.name, k.selector) = (d.name, d.selector)
       AND k.name = ANY(ARRAY(SELECT name FROM business_key ORDER BY name FOR UPDATE))
), folded AS (
    DELETE FROM delta RETURNING (SELECT sum(abs(n)) FROM unnest(letters) AS n) AS letters
)
SELECT sum(letters)::int8 FROM folded;
