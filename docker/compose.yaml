name: gdb-ext

x-client: &client
  build: { context: .., dockerfile: docker/Dockerfile, target: cli }
  image: gdb-ext-cli:local
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD. There is no default.}
  volumes:
    - ${WORK:-./work}:/work:ro
    - state:/state
  depends_on:
    neo4j: { condition: service_healthy }
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-jobs: &jobs
  <<: *client
  command: [jobs, run, /work/jobs.toml, --history, /state/history.sqlite, --json]
  restart: unless-stopped
  healthcheck:
    test: [CMD, python, -c, "import gdb_ext; gdb_ext.connect().close()"]
    interval: 60s
    timeout: 20s

services:
  neo4j:
    build: { context: .., dockerfile: docker/Dockerfile, target: neo4j }
    image: gdb-ext-neo4j:local
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD. There is no default.}
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["data:/data", "logs:/logs"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 5s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 2m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  cli:
    <<: *client
    profiles: [cli]

  jobs:
    <<: *jobs
    profiles: [jobs]

  jobs-gpu:
    <<: *jobs
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

volumes:
  data:
  logs:
  state:
