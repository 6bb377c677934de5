-- $1 ids. A row for each, in their order.
SELECT l.id IS NOT NULL, l.size, l.report_block, l.copy_block, l.has_old_parts
  FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)
  LEFT JOIN letter l ON l.id = wanted.id AND l.id = ANY($1)
 ORDER BY wanted.place;
