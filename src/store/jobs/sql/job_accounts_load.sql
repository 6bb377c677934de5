-- $1 job, $2 letters; a row for each, in their order
SELECT own.account,
       (SELECT letter FROM job_stopped_account WHERE job = $1::uuid AND account = own.account)
  FROM unnest($2::uuid[]) WITH ORDINALITY AS wanted (letter, place)
  LEFT JOIN LATERAL (SELECT account FROM job_account
                      WHERE job = $1::uuid AND letter = wanted.letter LIMIT 1) own ON true
 ORDER BY place;
