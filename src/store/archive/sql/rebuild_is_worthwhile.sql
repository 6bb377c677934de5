-- $1 month. Copying what stays pays once a fifth of the month is gone.
SELECT deleted > 0
       AND 4 * deleted >= (SELECT coalesce(sum(letters), 0) FROM counter WHERE month = $1::int8)
  FROM archive_month
 WHERE month = $1;
