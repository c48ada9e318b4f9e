# The support bot behind Siskin, with a simulated model, Redis, Prometheus and Grafana. See docs/guides/deployment.md.
name: siskin

x-siskin-image: &siskin-image
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  siskin:
    <<: *siskin-image
    environment:
      SISKIN_CONFIG: /etc/siskin/siskin.yaml
      SISKIN_TOKEN: ${SISKIN_TOKEN:?choose an admin token}
      PROVIDER_URL: ${PROVIDER_URL:-http://model:4000/v1}
      APP_URL: http://support-bot:3000/chat
      REDIS_URL: redis://redis:6379
    volumes:
      - ./examples/compose/siskin.yaml:/etc/siskin/siskin.yaml:ro
      - ./examples/support-bot/corpus:/etc/support-bot/corpus:ro
      - ./examples/support-bot/suites:/etc/support-bot/suites:ro
    ports: ['127.0.0.1:8788:8788']
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8788/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 5s
      start_period: 60s
    stop_grace_period: 30s
    depends_on:
      redis: { condition: service_healthy }
      model: { condition: service_started }

  support-bot:
    <<: *siskin-image
    entrypoint: [node, /opt/siskin/examples/support-bot/server.js]
    environment:
      HOST: 0.0.0.0
      OPENAI_BASE_URL: http://siskin:8787
      OPENAI_API_KEY: ${PROVIDER_KEY:-none}
      MODEL: ${MODEL:-simulated}
      PROMPT_FILE: /prompts/system.txt
    volumes: [./examples/support-bot/prompts:/prompts:ro]
    ports: ['127.0.0.1:3000:3000']
    depends_on:
      siskin: { condition: service_healthy }

  model:
    <<: *siskin-image
    entrypoint: [node, /opt/siskin/examples/compose/simulated-model.js]
    volumes: [./examples/compose:/opt/siskin/examples/compose:ro]

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, 'yes', --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./examples/compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/siskin/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ['127.0.0.1:9090:9090']

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/siskin.json
    volumes:
      - ./examples/compose/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/siskin.yaml:ro
      - ./examples/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/siskin.yaml:ro
      - ./helm/siskin/files/dashboard.json:/etc/grafana/dashboards/siskin.json:ro
    ports: ['127.0.0.1:3001:3000']

volumes:
  redis:
