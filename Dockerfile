FROM node:24.19.0-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY scripts scripts
COPY schema schema
COPY dashboard dashboard
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24.19.0-bookworm-slim
ENV NODE_ENV=production
WORKDIR /app
COPY package.json LICENSE ./
COPY drizzle drizzle
COPY schema schema
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# For the embedded store: `store: { directory: /var/lib/tapline }`.
RUN install -d -o node -g node /var/lib/tapline
# The user `node`, by number, so that Kubernetes can see that it is not root.
USER 1000:1000
EXPOSE 4000
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["serve", "--config", "/etc/tapline/tapline.yaml"]
