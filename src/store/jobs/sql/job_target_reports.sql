-- $1 origin. Whether any of its latest letters was reported.
SELECT EXISTS (
    SELECT FROM (SELECT id, report_block, has_old_parts FROM letter
                  WHERE origin = $1::int8 ORDER BY id DESC LIMIT 200) l
     WHERE report_block IS NOT NULL
        OR has_old_parts AND (SELECT true FROM old_part WHERE letter = l.id AND kind = 1));
