global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: siskin
    static_configs:
      - targets: ['siskin:8788']
