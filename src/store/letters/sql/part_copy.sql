COPY part (letter, dictionary, kind, arrival, content) FROM STDIN (FORMAT binary);
