-- $1 and $2 the letter and revision to go on after, $3 the most entries, $4 about the most bytes
SELECT letter, revision, entry
  FROM (SELECT *, sum(octet_length(entry)) OVER (ORDER BY letter, revision) AS total
          FROM (SELECT letter, revision, entry FROM timeline
                 WHERE letter >= $1::uuid AND (letter, revision) > ($1, $2::int4)
                 ORDER BY letter, revision
                 LIMIT $3::int8) AS page) AS summed
 WHERE total - octet_length(entry) < $4::int8
 ORDER BY letter, revision;
