-- $1 ids. The columns of due_list, with no size.
SELECT id, revision, 0, cause FROM letter_now WHERE id = ANY($1::uuid[]) ORDER BY id;
