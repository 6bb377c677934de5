-- $1 the names of lists in the archive
SELECT unnest($1::text[]) EXCEPT SELECT name FROM erased_list;
