apiVersion: v1
kind: Service
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
spec:
  selector: {{- merge (include "siskin.podLabels" . | fromYaml) .Values.service.selector | toYaml | nindent 4 }}
  ports:
    - {name: http-admin, port: {{ int .Values.ports.admin }}}
    {{- if eq .Values.mode "gateway" }}
    - {name: http-proxy, port: {{ int .Values.ports.proxy }}}
    {{- end }}
