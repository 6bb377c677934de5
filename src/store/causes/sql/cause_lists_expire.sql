-- Lists go after 15 minutes. The oldest go sooner when all take over 256 MiB, at 64 KiB or more each.
DELETE FROM cause_list
 WHERE key = ANY(ARRAY(
           SELECT key FROM cause_list
            WHERE key IN (SELECT key
                            FROM (SELECT key, saved_at,
                                         sum(greatest(octet_length(content), 65536))
                                             OVER (ORDER BY saved_at DESC) AS bytes
                                    FROM cause_list) sized
                           WHERE saved_at < now() - interval '15 minutes' OR bytes > 268435456)
              FOR UPDATE SKIP LOCKED));
