# dlo's config. Every setting is in /usr/share/doc/dlo/docs/reference/config.md.
# Check a change with: sudo -u dlo dlo doctor --config /etc/dlo/dlo.yaml

# dlo runs a PostgreSQL of its own here, unless `database` names one.
data_dir: /var/lib/dlo
# database: ${file:/etc/dlo/database-url}

# Listening beyond loopback needs tokens: `dlo token NAME --role ROLE` prints a line for the list.
grpc: 127.0.0.1:7410
http: 127.0.0.1:7411
# tokens:
#   - {name: checkout, role: reporter, sha256: "..."}

# brokers:
#   rabbit:
#     url: amqp://dlo:${file:/etc/dlo/rabbit-password}@localhost:5672/%2f
#     drain: [orders.dead]
