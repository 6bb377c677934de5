-- Most letters first.
SELECT o.broker, o.queue, sum(n.letters)::float8
  FROM (SELECT origin, sum(letters) AS letters FROM origin_counter WHERE state = 1 GROUP BY origin) n,
       LATERAL (SELECT broker, queue FROM origin WHERE id = n.origin LIMIT 1) o
 GROUP BY 1, 2
 ORDER BY 3 DESC;
