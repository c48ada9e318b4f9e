{{- if and (eq .Values.mode "gateway") (gt (int .Values.gateway.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "siskin.podLabels" . | nindent 6 }}
{{- end }}
