-- $1 holder
SELECT FROM archive_lease WHERE holder = $1::uuid FOR KEY SHARE;
