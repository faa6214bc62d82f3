# The gateway of docker-compose.yml.
listen:
  host: 0.0.0.0 # inside the container; Compose publishes it on 127.0.0.1 only
  port: 4000
store:
  url: postgres://tapline:${POSTGRES_PASSWORD}@postgres:5432/tapline
secretKey: ${TAPLINE_SECRET_KEY}
auth:
  tokens:
    - { name: admin, token: "${TAPLINE_TOKEN}", role: admin }
brokers:
  - name: main
    kind: artemis
    username: tapline
    password: ${ARTEMIS_PASSWORD}
    tapRole: tapline
    nodes:
      - name: primary
        management: http://artemis:8161/console/jolokia
        amqp: amqp://artemis:61616
  - name: rabbit
    kind: rabbitmq
    username: tapline
    password: ${RABBITMQ_PASSWORD}
    nodes:
      - name: one
        management: http://rabbitmq:15672
        amqp: amqp://rabbitmq:5672
