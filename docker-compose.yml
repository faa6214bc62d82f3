# The gateway with PostgreSQL and both brokers, reachable from this machine only.
# Secrets come from the environment or from .env; docs/guides/containers.md shows how to make them.
name: tapline

services:
  gateway:
    build: .
    # A stop may take 25 seconds, and Compose would wait only 10.
    stop_grace_period: 30s
    environment:
      TAPLINE_TOKEN: ${TAPLINE_TOKEN:?set it to the API token that you want}
      TAPLINE_SECRET_KEY: ${TAPLINE_SECRET_KEY:?set it to 64 hex digits}
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it to letters and digits}
      ARTEMIS_PASSWORD: &artemis-password ${ARTEMIS_PASSWORD:?set it to letters and digits}
      RABBITMQ_PASSWORD: &rabbitmq-password ${RABBITMQ_PASSWORD:?set it to letters and digits}
    volumes:
      - ./docker/tapline.yaml:/etc/tapline/tapline.yaml:ro
    ports:
      - 127.0.0.1:4000:4000
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4000/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 10s
      start_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
      # The gateway serves while a broker is down, so it need not wait for one.
      artemis:
        condition: service_started

  postgres:
    image: postgres:17.11
    environment:
      POSTGRES_USER: tapline
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:5432:5432
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tapline]
      interval: 2s
      retries: 30

  artemis:
    image: apache/artemis:2.57.0
    environment:
      ARTEMIS_USER: tapline
      ARTEMIS_PASSWORD: *artemis-password
      # Without a name, the broker is called after its listening address.
      EXTRA_ARGS: --name main --http-host 0.0.0.0 --relax-jolokia
    volumes:
      - artemis:/var/lib/artemis-instance
      - ./docker/artemis-roles.properties:/var/lib/artemis-instance/etc-override/artemis-roles.properties:ro
    ports:
      - 127.0.0.1:61616:61616
      - 127.0.0.1:8161:8161

  rabbitmq:
    image: rabbitmq:4.2.5-management
    # RabbitMQ files its data under the host name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: tapline
      RABBITMQ_DEFAULT_PASS: *rabbitmq-password
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    ports:
      - 127.0.0.1:5672:5672
      - 127.0.0.1:15672:15672

volumes:
  postgres:
  artemis:
  rabbitmq:
