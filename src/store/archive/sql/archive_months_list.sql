-- Every month that the store or the archive has.
SELECT month, a.generation, NOT a.settled, a.restored_at
  FROM month
  LEFT JOIN archive_month a USING (month)
 ORDER BY month;
