SELECT id FROM job WHERE answer_by <= now() ORDER BY answer_by LIMIT 100;
