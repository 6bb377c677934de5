-- $1 broker. Every drain that a replica has reported on, running or not.
SELECT DISTINCT queue FROM drain_beat WHERE broker = $1::text;
