-- $1 keys, $2 when each one's letter arrived. A letter older than the last send is not its return.
SELECT coalesce((SELECT sends FROM rule_send s WHERE s.key = new.key AND sent_at < arrived_at), 0)
  FROM unnest($1::uuid[], $2::timestamptz[]) WITH ORDINALITY AS new (key, arrived_at, place)
 ORDER BY place;
