{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "siskin.fullname" . }}-dashboard
  {{- include "siskin.metadata" (list . .Values.dashboard.labels) | nindent 2 }}
  annotations: {{ toJson .Values.dashboard.annotations }}
data:
  siskin.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
