-- $1 ids. An alias that two causes have is of a bug that was split, and stands for neither.
SELECT alias, min(id)
  FROM cause c
 WHERE alias = ANY($1::int8[]) AND NOT EXISTS (SELECT FROM cause own WHERE own.id = c.alias)
 GROUP BY alias
HAVING count(*) = 1;
