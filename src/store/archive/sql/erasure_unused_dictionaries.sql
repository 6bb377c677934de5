SELECT ARRAY(SELECT id FROM dictionary
             EXCEPT SELECT dictionary FROM part WHERE dictionary IS NOT NULL);
