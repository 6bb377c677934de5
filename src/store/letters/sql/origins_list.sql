SELECT id, broker, queue FROM origin;
