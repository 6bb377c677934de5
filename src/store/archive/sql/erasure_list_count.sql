-- $1 list
SELECT count(*), array_agg(DISTINCT cause) FROM erasure_list_letter WHERE list = $1::uuid;
