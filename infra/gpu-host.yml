# One more GPU host, with the first host's .env. That host must run with private-network.yml.
#   docker compose --env-file .env -f infra/gpu-host.yml up -d --build
name: tribunal-gpu

x-stores: &stores
  DATABASE_URL: postgres://tribunal:${POSTGRES_PASSWORD:?set it in .env}@${PRIVATE_ADDRESS:?set it in .env}:5432/tribunal
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@${PRIVATE_ADDRESS:?set it in .env}:6379

services:
  vllm:
    extends: { file: services.yml, service: vllm }

  agent-gpu:
    extends: { file: services.yml, service: agent-gpu }
    environment: *stores

  finbert-gpu:
    extends: { file: services.yml, service: finbert-gpu }
    environment: *stores
    # vLLM must find its share of the GPU free as it starts.
    depends_on:
      vllm: { condition: service_healthy }

volumes:
  models:
  vllm-models:
