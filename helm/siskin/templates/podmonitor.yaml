{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "siskin.podLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: siskin-admin
      path: /metrics
      interval: {{ .Values.podMonitor.interval }}
{{- end }}
