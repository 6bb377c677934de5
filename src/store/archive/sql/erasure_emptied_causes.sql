-- The causes that quote a failure and have no letter, as when a regroup has moved them all.
SELECT ARRAY(SELECT id FROM cause WHERE pattern <> ''
             EXCEPT SELECT cause FROM counter GROUP BY cause HAVING sum(letters) > 0
             EXCEPT SELECT cause FROM trend GROUP BY cause HAVING sum(letters) > 0);
