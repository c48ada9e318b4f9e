{{- if eq .Values.mode "gateway" }}
{{- $gateway := .Values.gateway }}
{{- if and (gt (int $gateway.replicas) 1) (not .Values.redis.existingSecret) }}
{{- fail "more than one replica needs redis.existingSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
spec:
  replicas: {{ int $gateway.replicas }}
  strategy:
    {{- if .Values.redis.existingSecret }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # Without Redis two pods share nothing, so they must never serve together.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "siskin.podLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "siskin.podLabels" . | fromYaml) (include "siskin.labels" . | fromYaml) $gateway.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (include "siskin.podAnnotations" . | fromYaml) $gateway.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ int $gateway.terminationGracePeriodSeconds }}
      securityContext: {{ toJson $gateway.podSecurityContext }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $gateway $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        {{- include "siskin.container" . | nindent 8 }}
          # The Service goes on sending requests for a moment after the pod is told to stop.
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
      volumes: {{- include "siskin.volumes" . | nindent 8 }}
{{- end }}
