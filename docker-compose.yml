# Tercet for a team. Settings go in a file named .env beside this one; see docs/operating.md.
name: tercet

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates

x-proxies: &proxies
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:
  http_proxy:
  https_proxy:
  no_proxy:

x-tercet: &tercet
  <<: *service
  build:
    context: .
    args:
      <<: *proxies
      TORCH_INDEX: ${TORCH_INDEX:-}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgres://tercet@postgres:5432/tercet
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a password of your own in .env}
    REDIS_URL: redis://redis:6379/0
    TERCET_DATA: /data
    TERCET_PUBLISHED: ${WEB_ADDRESS:-127.0.0.1:8000}
    # Each of these is passed on only if it is set.
    <<: *proxies
    TERCET_URL:
    TERCET_PROXY:
    TERCET_SECRET_KEY:
    TERCET_RATE_LIMIT:
    TERCET_PROPOSER:
    TERCET_LOG:
    TERCET_BUCKET:
    AWS_ENDPOINT_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_DEFAULT_REGION:
    AWS_CA_BUNDLE:
    HF_TOKEN:
    HF_ENDPOINT:
    HF_HUB_OFFLINE:
    HF_HUB_DISABLE_XET:
    HF_HUB_DOWNLOAD_TIMEOUT:
    HF_HUB_ETAG_TIMEOUT:
  volumes:
    - data:/data
    - models:/models
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 2m

x-background: &background
  <<: *tercet
  shm_size: 2gb  # torch's data loaders
  healthcheck:
    <<: *checks
    test: [CMD-SHELL, find /tmp/pulse -mmin -2 | grep -q .]

services:
  web:
    <<: *tercet
    command: [tercet, serve, --host, 0.0.0.0, --port, "8000", --processes, "${WEB_PROCESSES:-2}", --no-link]
    ports:
      - ${WEB_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *background
    command: [tercet, worker, --queues, "${WORKER_QUEUES:-media,models,labels,training}", --pulse, /tmp/pulse]
    deploy:
      replicas: ${WORKERS:-1}

  gpu-worker:
    <<: *background
    profiles: [gpu]
    command: [tercet, worker, --queues, "models,training", --pulse, /tmp/pulse]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  sweeper:
    <<: *background
    command: [tercet, sweep, --pulse, /tmp/pulse]

  postgres:
    <<: *service
    image: postgres:15
    command: [postgres, -c, max_connections=200]
    shm_size: 1gb
    environment:
      POSTGRES_USER: tercet
      POSTGRES_DB: tercet
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tercet]

  # It only wakes workers, so it keeps nothing.
  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, ping]

volumes:
  data:
  models:
  database:
