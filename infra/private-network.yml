# Opens the stores to GPU hosts, on one address only. Nothing is encrypted, so that network must be private.
#   docker compose -f docker-compose.yml -f infra/private-network.yml up -d
services:
  postgres:
    ports: ["${PRIVATE_ADDRESS:?set it in .env}:5432:5432"]
  redis:
    ports: ["${PRIVATE_ADDRESS:?set it in .env}:6379:6379"]
