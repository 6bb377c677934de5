SELECT count(*) FROM conversion;
