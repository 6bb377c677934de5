-- $1 month
SELECT sum(letters)::int8 FROM counter WHERE month < $1::int8;
