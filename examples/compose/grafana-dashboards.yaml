apiVersion: 1
providers:
  - name: siskin
    type: file
    options: { path: /etc/grafana/dashboards }
