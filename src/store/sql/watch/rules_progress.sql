-- $1 rules; a row for each, in their order
SELECT coalesce((SELECT sum(cardinality(letters)) FROM rule_match WHERE rule = name), 0)
       + coalesce(posts.letters, 0),
       done, exhausted, too_old, unsendable, jobs, last_job, last_at, last_error
  FROM unnest($1::text[]) WITH ORDINALITY AS wanted (name, place)
  LEFT JOIN rule USING (name)
  LEFT JOIN (SELECT rule AS name, count(*) AS letters FROM compensation GROUP BY 1) AS posts
       USING (name)
 ORDER BY place;
