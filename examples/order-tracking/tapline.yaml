# The demo supplies the broker, the store and the tap "orders". start.ts sets the two variables.
views:
  - name: orders
    tap: orders
    schema: order.graphql
    type: Order
    where: body.customerId == claims.account
auth:
  oidc:
    - { issuer: "${ISSUER}", audience: tapline, grants: [{ value: customer, views: [orders] }] }
listen:
  allowedOrigins: ["${APP_ORIGIN}"]
