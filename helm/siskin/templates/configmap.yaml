apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
data:
  siskin.yaml: {{ include "siskin.config" . | quote }}
  {{- range $path, $text := .Values.files }}
  {{ include "siskin.fileKey" $path | quote }}: {{ quote $text }}
  {{- end }}
