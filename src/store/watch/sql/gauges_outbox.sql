-- $1 notifiers
SELECT count(id), coalesce(extract(epoch FROM now() - min(queued_at)), 0)::float8
  FROM unnest($1::text[]) WITH ORDINALITY AS wanted (notifier, place)
  LEFT JOIN outbox USING (notifier)
 GROUP BY place
 ORDER BY place;
