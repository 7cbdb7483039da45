# `make compose` generates the secrets into .env and brings this up. See docs/deployment.md.
name: priora

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:mode=1777"]
  logging: {driver: local}

x-priora: &priora
  <<: *confined
  image: priora:local
  pull_policy: never
  init: true
  stop_grace_period: 35s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/readyz")
    interval: 10s
    timeout: 8s
    start_period: 2m

x-database: &database
  PRIORA_DATABASE_URL: postgresql+psycopg://priora:${POSTGRES_PASSWORD:?run make compose}@postgres:5432/priora

x-blobs: &blobs
  PRIORA_BLOB_URL: /var/lib/priora/blobs

x-broker: &broker
  PRIORA_BROKER_URL: redis://:${REDIS_PASSWORD:?run make compose}@redis:6379/0

services:
  migrate:
    <<: *confined
    build: .
    image: priora:local
    restart: "no"
    command: [priora, migrate]
    environment: *database
    networks: [inside]
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *priora
    command: [python, -m, priora_api]
    environment:
      <<: [*database, *blobs, *broker]
      PRIORA_INFERENCE_URL: http://inference:8000
      PRIORA_INFERENCE_TOKEN: ${INFERENCE_TOKEN:?run make compose}
      PRIORA_ADMIN_KEY: ${ADMIN_KEY:?run make compose}
      PRIORA_MONITOR_KEY: ${MONITOR_KEY:?run make compose}
      PRIORA_PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:8000}
    volumes: ["blobs:/var/lib/priora"]
    ports: ["127.0.0.1:8000:8000"]
    networks:
      inside: {aliases: [api-replicas]}
      published:

  inference:
    <<: *priora
    command: [python, -m, priora_inference]
    environment:
      <<: [*database, *blobs]
      PRIORA_INFERENCE_TOKEN: ${INFERENCE_TOKEN:?run make compose}
    volumes: ["blobs:/var/lib/priora:ro"]
    networks:
      inside: {aliases: [inference-replicas]}

  trainer:
    <<: *priora
    command: [python, -m, priora_trainer]
    environment:
      <<: [*database, *blobs, *broker]
      PRIORA_TRAINER_WORKERS: ${TRAINER_WORKERS:-2}
    volumes: ["blobs:/var/lib/priora"]
    networks:
      inside: {aliases: [trainer-replicas]}

  postgres:
    <<: *confined
    image: postgres:17-bookworm
    user: postgres
    environment:
      POSTGRES_USER: priora
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make compose}
    tmpfs: ["/tmp:mode=1777", "/run/postgresql:mode=1777"]
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [inside]
    healthcheck:
      # Over TCP, which is closed while the image initialises a database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=priora]
      interval: 5s
      start_period: 1m

  # No persistence: jobs are in the database, and lost messages are sent again.
  redis:
    <<: *confined
    image: redis:7.4-bookworm
    user: redis
    command:
      - sh
      - -c
      - exec redis-server --bind 0.0.0.0 --port 6379 --save "" --requirepass "$$REDISCLI_AUTH"
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make compose}
    networks: [inside]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  # No authentication, so no published port. Grafana shows its data and alerts.
  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    read_only: false # Compose writes the secret into the container's root
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=0.0.0.0:9090
    secrets:
      - {source: monitor-key, target: /etc/priora/monitor-key}
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    networks: [inside]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make compose}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/priora.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    networks: [inside, published]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m

networks:
  inside: {internal: true}
  published:

volumes:
  blobs:
  postgres:
  prometheus:
  grafana:

secrets:
  monitor-key: {environment: MONITOR_KEY}
