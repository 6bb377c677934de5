-- $1 letters. A row for each successor, with the place of its letter among those.
SELECT wanted.place - 1, link.successor, link.closes
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place),
       LATERAL (SELECT successor, closes FROM succession WHERE letter = wanted.id
                 ORDER BY successor) AS link
 ORDER BY wanted.place, link.successor;
