# An example: the paper's three models and its profile, on five GPUs of 80 GB.
#   docker compose -f docker-compose.yml -f infra/paper-pool.yml --profile paper up -d --build
# The paper does not say which agent had which model, so this order is a guess.
# Qwen2.5-3B is licensed for non-commercial use only. Llama is gated, and needs HF_TOKEN.

x-small-model: &small-model
  extends: { file: infra/services.yml, service: vllm-server }
  profiles: [paper]
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, device_ids: ["0"], capabilities: [gpu] }

services:
  vllm-performance:
    <<: *small-model
    command: [Qwen/Qwen2.5-3B-Instruct, --max-model-len=32768, --gpu-memory-utilization=0.4]

  vllm-guidance:
    <<: *small-model
    command: [meta-llama/Llama-3.2-3B-Instruct, --max-model-len=32768, --gpu-memory-utilization=0.4]
    # vLLM measures a GPU's free memory as it starts, so two on one GPU start in turn.
    depends_on:
      vllm-performance: { condition: service_healthy }

  vllm-risk:
    extends: { file: infra/services.yml, service: vllm-server }
    profiles: [paper]
    command: [Qwen/Qwen2.5-72B-Instruct, --max-model-len=32768, --tensor-parallel-size=4]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, device_ids: ["1", "2", "3", "4"], capabilities: [gpu] }

  # One worker for all three, since a text is cut to fit every model's tokenizer.
  agent-pool:
    extends: { file: infra/services.yml, service: worker }
    profiles: [paper]
    command:
      - worker
      - agent
      - --performance-url=http://vllm-performance:8000/v1
      - --guidance-url=http://vllm-guidance:8000/v1
      - --risk-url=http://vllm-risk:8000/v1
    depends_on:
      migrate: { condition: service_completed_successfully }

  finbert-gpu:
    profiles: [paper]
    depends_on:
      vllm-guidance: { condition: service_healthy }

  server:
    environment: { TRIBUNAL_PROFILE: paper }

  scheduler:
    environment: { TRIBUNAL_PROFILE: paper }
