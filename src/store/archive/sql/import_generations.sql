-- $1 months, $2 the generations of their manifests as they were read. Those that have changed.
SELECT month
  FROM unnest($1::int8[], $2::int8[]) AS seen (month, generation)
  JOIN archive_month a USING (month)
 WHERE a.generation <> seen.generation;
