-- $1 today's algorithm, $2 the most causes. Those that people have marked come first.
SELECT id, title FROM cause WHERE algorithm < $1::int8
 ORDER BY muted OR note <> '' DESC, created_at DESC LIMIT $2::int8;
