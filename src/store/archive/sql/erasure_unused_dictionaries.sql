SELECT ARRAY(SELECT id FROM dictionary
             EXCEPT SELECT unnest(dictionaries) FROM block
             EXCEPT SELECT dictionary FROM old_part);
