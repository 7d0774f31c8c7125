# The App's settings go in .env, with a POSTGRES_PASSWORD of letters and digits. See docs/operation.md.
x-mab: &mab
  build: .
  env_file: .env
  environment:
    MAB_DATABASE_URL: postgresql://mab:${POSTGRES_PASSWORD:?set it in .env}@postgres/mab
    MAB_BROKER_URL: redis://redis
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *mab
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *mab
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s

  worker:
    <<: *mab
    command: [worker]
    # Longer than MAB_DRAIN_SECONDS.
    stop_grace_period: 45s
    # Docker's defaults forbid the user namespaces and the /proc mount that bubblewrap needs.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cap_drop: [ALL]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: mab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, mab]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  database:
