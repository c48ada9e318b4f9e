{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- if and (eq .Values.mode "sidecar") (not (kindIs "slice" $policy.applicationIngress)) }}
{{- fail "a NetworkPolicy would close the application's ports too: set networkPolicy.applicationIngress, to [] if another policy opens them" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "siskin.podLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ required "networkPolicy.adminFrom is required" $policy.adminFrom | toJson }}
      ports: [{port: {{ int .Values.ports.admin }}}]
    {{- if eq .Values.mode "gateway" }}
    - from: {{ required "networkPolicy.proxyFrom is required" $policy.proxyFrom | toJson }}
      ports: [{port: {{ int .Values.ports.proxy }}}]
    {{- else }}
    {{- with $policy.applicationIngress }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- end }}
{{- end }}
