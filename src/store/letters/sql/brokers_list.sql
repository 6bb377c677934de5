SELECT DISTINCT broker FROM origin WHERE broker <> '' ORDER BY broker;
