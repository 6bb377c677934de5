-- $1 the id to go back from, $2 limit
SELECT id, report_block, copy_block FROM letter WHERE id < $1::uuid ORDER BY id DESC LIMIT $2::int8;
