# gateway: a Deployment of its own. sidecar: only the shared resources; a parent chart includes the container.
mode: gateway

# Required. siskin.yaml, as text (--set-file config=siskin.yaml) or as a map.
# The chart adds listen, admin, store and revision.
config:
# Text of the files that config names, by path: {corpus/refunds.yaml: "…"}.
files: {}

# The build under test. A sidecar needs one of these two.
revision: ''
# A pod label whose value is the revision, such as pod-template-hash.
revisionLabel: ''

image:
  repository: siskin
  # Default: the chart's appVersion.
  tag: ''
  # Takes the place of the tag.
  digest: ''
  pullPolicy: IfNotPresent

# The chart creates no Secret.
auth:
  existingSecret: siskin
  tokenKey: token
  # The key of a second token, which can only start and read runs.
  gateTokenKey: ''

redis:
  # A Secret that holds a redis:// or rediss:// URL. Without one, the store is a SQLite file.
  existingSecret: ''
  urlKey: redis-url

ports:
  proxy: 8787
  admin: 8788
# '[::]' in an IPv6 cluster. A sidecar's proxy stays on loopback.
listenHost: 0.0.0.0

# For ${NAME} in config.
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests: { cpu: 100m, memory: 384Mi }
  limits: { memory: 1Gi }

securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }

gateway:
  # More than one needs Redis.
  replicas: 1
  # The SQLite file's volume; not used with Redis.
  persistence:
    enabled: true
    existingClaim: ''
    storageClass: ''
    size: 2Gi
  terminationGracePeriodSeconds: 30
  imagePullSecrets: []
  podAnnotations: {}
  podLabels: {}
  podSecurityContext: { fsGroup: 1000 }
  nodeSelector: {}
  tolerations: []
  affinity: {}

service:
  # More labels that a pod must have, to reach only a canary's sidecars.
  selector: {}

podMonitor:
  enabled: false
  # kube-prometheus-stack wants {release: <its release's name>}.
  labels: {}
  interval: 30s

# The rules and the dashboard cover every Siskin that a Prometheus scrapes: enable them in one release.
prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  disabledAlerts: []
  staleAfterHours: 26

dashboard:
  enabled: false
  labels: { grafana_dashboard: '1' }
  annotations: {}

networkPolicy:
  enabled: false
  # Who may reach each port; by default, the pods of this namespace. Add Prometheus and the pipeline to adminFrom.
  proxyFrom: [{ podSelector: {} }]
  adminFrom: [{ podSelector: {} }]
  # A policy closes the whole pod, so a sidecar needs the application's own rules: [] if another policy has them.
  applicationIngress:
