COPY block (id, last_at, dictionaries, hashes, directory, content) FROM STDIN (FORMAT binary);
