SELECT query FROM audit UNION SELECT query FROM job;
