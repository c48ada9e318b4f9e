{{- $persistence := .Values.gateway.persistence }}
{{- if and (include "siskin.persists" .) (not $persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "siskin.fullname" . }}
  {{- include "siskin.metadata" (list .) | nindent 2 }}
  annotations:
    # It holds the baselines and the findings.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $persistence.size }}}
{{- end }}
