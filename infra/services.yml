# What the other Compose files extend. It is not run by itself.

x-health: &health
  interval: 15s
  timeout: 10s
  retries: 4
  # The first start downloads a model.
  start_period: 30m

x-gpu: &gpu
  resources:
    reservations:
      devices:
        - { driver: nvidia, device_ids: ["0"], capabilities: [gpu] }

services:
  tribunal:
    build: { context: .., dockerfile: infra/Dockerfile, target: cpu }
    init: true
    env_file: ../.env
    environment:
      DATABASE_URL: postgres://tribunal:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/tribunal
      REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    # Longer than --llm-timeout, or the calls in flight would be cut off and paid for again.
    stop_grace_period: 11m
    restart: unless-stopped
    volumes: [models:/cache]
    logging:
      driver: local

  worker:
    extends: tribunal
    healthcheck:
      <<: *health
      test: [CMD, node, /app/infra/health.js, worker]

  finbert-gpu:
    extends: worker
    build: { target: cuda }
    command: [worker, finbert, --device, cuda]
    deploy: *gpu

  agent-gpu:
    extends: worker
    command: [worker, agent, --llm-url, "http://vllm:8000/v1"]

  vllm-server:
    image: ${VLLM_IMAGE:-vllm/vllm-openai:v0.19.1}
    entrypoint: [vllm, serve]
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_NO_USAGE_STATS: "1"
    shm_size: 8gb
    restart: unless-stopped
    volumes: [vllm-models:/root/.cache/huggingface]
    healthcheck:
      <<: *health
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

  vllm:
    extends: vllm-server
    # The rest of the GPU's memory is FinBERT's.
    command:
      - ${VLLM_MODEL:-Qwen/Qwen2.5-7B-Instruct}
      - --max-model-len=16384
      - --gpu-memory-utilization=0.85
      - --enable-prefix-caching
    deploy: *gpu
