-- Most letters first.
SELECT o.broker, o.queue, sum(n.letters)::float8
  FROM counter n
  JOIN cause c ON c.id = n.cause
  JOIN origin o ON o.id = c.origin
 WHERE n.state = 1
 GROUP BY o.id
 ORDER BY 3 DESC;
