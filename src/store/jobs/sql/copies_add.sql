COPY copy_sent (message, sent_at, job, broker, queue, correlation, key) FROM STDIN (FORMAT binary);
