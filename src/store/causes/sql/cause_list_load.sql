-- $1 key, $2 chunk, counted from 1. All of the content while the list is still being counted.
SELECT saves, progress,
       CASE WHEN starts IS NULL THEN content
            ELSE substr(content, starts[$2::int4]::int4 + 1, (starts[$2 + 1] - starts[$2])::int4) END
  FROM cause_list
 WHERE key = $1::uuid;
