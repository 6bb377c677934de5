# dlo with PostgreSQL and RabbitMQ, for trying it out. It has no tokens and well-known passwords,
# so its ports are published on loopback only.
services:
  dlo:
    build: .
    command: [serve, --allow-anonymous, --config, /etc/dlo/compose.yaml]
    configs:
      - {source: dlo, target: /etc/dlo/compose.yaml}
    ports: ["127.0.0.1:7410:7410", "127.0.0.1:7411:7411"]
    restart: on-failure
    depends_on:
      postgres: {condition: service_healthy}
      rabbitmq: {condition: service_started}

  postgres:
    image: postgres:15
    environment: {POSTGRES_USER: dlo, POSTGRES_PASSWORD: dlo}
    volumes: ["letters:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dlo]
      interval: 2s
      retries: 30

  rabbitmq:
    image: rabbitmq:4-management
    environment: {RABBITMQ_DEFAULT_USER: dlo, RABBITMQ_DEFAULT_PASS: dlo}
    ports: ["127.0.0.1:5672:5672", "127.0.0.1:15672:15672"]

configs:
  dlo:
    content: |
      database: postgresql://dlo:dlo@postgres/dlo
      grpc: 0.0.0.0:7410
      http: 0.0.0.0:7411
      brokers:
        rabbit:
          url: amqp://dlo:dlo@rabbitmq:5672/%2f
          # drain: [orders.dead]

volumes:
  letters:
