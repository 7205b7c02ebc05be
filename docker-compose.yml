# Copy infra/env.example to .env, fill it in, and run `docker compose up -d --build`. See docs/cluster.md.
name: tribunal

x-tribunal: &tribunal
  extends: { file: infra/services.yml, service: tribunal }
  depends_on:
    migrate: { condition: service_completed_successfully }

x-worker: &worker
  <<: *tribunal
  extends: { file: infra/services.yml, service: worker }

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6

services:
  postgres:
    image: postgres:18
    # Each Tribunal process opens up to 10.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: tribunal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 512mb
    stop_grace_period: 1m
    restart: unless-stopped
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      <<: *health
      # Over TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tribunal]

  redis:
    image: redis:8
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    volumes: [redis:/data]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  migrate:
    extends: { file: infra/services.yml, service: tribunal }
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  server:
    <<: *tribunal
    command: [serve, --host, 0.0.0.0]
    environment:
      TRIBUNAL_PORT: "8420"
      TRIBUNAL_TOKEN: ${TRIBUNAL_TOKEN:?set it in .env}
    ports: ["127.0.0.1:8420:8420"]
    volumes: [./config:/config:ro]
    healthcheck:
      <<: *health
      test: [CMD, node, /app/infra/health.js, server]

  scheduler:
    <<: *tribunal
    command: [scheduler]
    environment:
      TRIBUNAL_EDGAR_CONTACT: ${TRIBUNAL_EDGAR_CONTACT:?set it in .env}
    volumes: [./config:/config:ro, signals:/data]
    healthcheck:
      <<: *health
      test: [CMD, node, /app/infra/health.js, record]

  ingest:
    <<: *worker
    command: [worker, ingest]

  prices:
    <<: *worker
    command: [worker, prices]

  preprocess:
    <<: *worker
    command: [worker, preprocess]

  aggregate:
    <<: *worker
    command: [worker, aggregate]

  # Use one profile at a time: a model's precision is part of a set-up, so the two cannot share a backfill.
  agent:
    <<: *worker
    profiles: [cpu]
    command: [worker, agent]

  finbert:
    <<: *worker
    profiles: [cpu]
    command: [worker, finbert]

  vllm:
    extends: { file: infra/services.yml, service: vllm }
    profiles: [gpu]

  agent-gpu:
    <<: *tribunal
    extends: { file: infra/services.yml, service: agent-gpu }
    profiles: [gpu]

  finbert-gpu:
    <<: *tribunal
    extends: { file: infra/services.yml, service: finbert-gpu }
    profiles: [gpu]
    depends_on:
      migrate: { condition: service_completed_successfully }
      # vLLM must find its share of the GPU free as it starts. The paper's profile has other servers instead.
      vllm: { condition: service_healthy, required: false }

volumes:
  postgres:
  redis:
  signals:
  models:
  vllm-models:
