-- $1 letter ids. Changes come first, then the arrival of each part.
SELECT wanted.place - 1, found.kind, found.arrival, found.entry
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (letter, place)
  JOIN (SELECT letter, revision, NULL::int2 AS kind, NULL::uuid AS arrival, entry
          FROM timeline
         WHERE letter = ANY($1)
         UNION ALL
        SELECT letter, NULL, kind, coalesce(arrival, letter), NULL
          FROM part
         WHERE letter = ANY($1)
           -- An imported or restored letter brought its arrivals as entries.
           AND arrival IS DISTINCT FROM '00000000-0000-0000-0000-000000000000') AS found USING (letter)
 ORDER BY found.revision NULLS LAST;
