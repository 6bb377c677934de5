-- $1 brokers, $2 queues, $3 reason, $4 the first hour
SELECT target.number - 1, sum(trend.letters)::int8, max(trend.last_at)
  FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS target (broker, queue, number)
  JOIN origin USING (broker, queue)
  JOIN cause ON cause.origin = origin.id AND cause.reason = $3::int8
  JOIN trend ON trend.cause = cause.id AND trend.hour >= $4::timestamptz
 GROUP BY target.number;
