apiVersion: v2
name: tapline
description: A GraphQL gateway for Apache Artemis and RabbitMQ.
version: 0.1.0
appVersion: 0.1.0
