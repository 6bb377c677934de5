COPY hold (letter, job, target, sent_at, sent_body, sent_message_id, sent_correlation, sent_key)
FROM STDIN (FORMAT binary);
