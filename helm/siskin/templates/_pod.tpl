{{/*
The parts of a pod that runs Siskin. A parent chart includes each with .Subcharts.siskin as the context.
*/}}

{{/* A label of its own, so that the owner's labels and selectors stay as they are. */}}
{{- define "siskin.podLabels" -}}
siskin-instance: {{ include "siskin.fullname" . | quote }}
{{- end -}}

{{/* Siskin reads its files once, so a change to them must replace the pod. */}}
{{- define "siskin.podAnnotations" -}}
checksum/siskin-config: {{ list (include "siskin.config" .) .Values.files | toJson | sha256sum | quote }}
{{- end -}}

{{/* What the application's base URL starts with. */}}
{{- define "siskin.proxyUrl" -}}
{{- $service := printf "%s.%s.svc" (include "siskin.fullname" .) .Release.Namespace -}}
http://{{ ternary "127.0.0.1" $service (eq .Values.mode "sidecar") }}:{{ int .Values.ports.proxy }}
{{- end -}}

{{/* An item of initContainers. It starts before the application and stops after it. */}}
{{- define "siskin.sidecar" -}}
{{- if ne .Values.mode "sidecar" }}{{ fail "siskin.sidecar needs mode: sidecar" }}{{ end -}}
{{- if not (or .Values.revision .Values.revisionLabel) -}}
  {{- fail "a sidecar needs revision or revisionLabel, or an old pod would play the new build's trials" -}}
{{- end -}}
{{ include "siskin.container" . }}
  restartPolicy: Always
{{- end -}}

{{- define "siskin.container" -}}
{{- $image := .Values.image -}}
{{- if and .Values.revision .Values.revisionLabel }}{{ fail "set revision or revisionLabel, not both" }}{{ end -}}
{{- if eq (int .Values.ports.proxy) (int .Values.ports.admin) }}{{ fail "ports.proxy and ports.admin must differ" }}{{ end -}}
- name: siskin
  {{- if $image.digest }}
  image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
  {{- else }}
  image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
  {{- end }}
  imagePullPolicy: {{ $image.pullPolicy }}
  args: [serve, --config, /etc/siskin/siskin.yaml]
  ports:
    - {name: siskin-admin, containerPort: {{ int .Values.ports.admin }}}
    {{- if eq .Values.mode "gateway" }}
    - {name: siskin-proxy, containerPort: {{ int .Values.ports.proxy }}}
    {{- end }}
  env:
    - name: SISKIN_REVISION
      {{- if .Values.revisionLabel }}
      valueFrom: {fieldRef: {fieldPath: {{ printf "metadata.labels['%s']" .Values.revisionLabel | quote }}}}
      {{- else }}
      value: {{ .Values.revision | quote }}
      {{- end }}
    # For commands run with kubectl exec.
    - {name: SISKIN_URL, value: "http://127.0.0.1:{{ int .Values.ports.admin }}"}
    - {name: SISKIN_CONFIG, value: /etc/siskin/siskin.yaml}
    - {{ include "siskin.secretEnv" (list "SISKIN_TOKEN" .Values.auth.existingSecret .Values.auth.tokenKey) }}
    {{- with .Values.auth.gateTokenKey }}
    - {{ include "siskin.secretEnv" (list "SISKIN_GATE_TOKEN" $.Values.auth.existingSecret .) }}
    {{- end }}
    {{- with .Values.redis.existingSecret }}
    - {{ include "siskin.secretEnv" (list "SISKIN_REDIS_URL" . $.Values.redis.urlKey) }}
    {{- end }}
    {{- with .Values.env }}{{ toYaml . | nindent 4 }}{{ end }}
  envFrom: {{ toJson .Values.envFrom }}
  # The kubelet dials the pod's address, so the probes cannot use a proxy that is on loopback.
  startupProbe:
    httpGet: {path: /readyz, port: {{ int .Values.ports.admin }}}
    periodSeconds: 1
    failureThreshold: 120
  readinessProbe:
    httpGet: {path: /readyz, port: {{ int .Values.ports.admin }}}
    timeoutSeconds: 5
  livenessProbe:
    httpGet: {path: /healthz, port: {{ int .Values.ports.admin }}}
    timeoutSeconds: 5
    failureThreshold: 6
  resources: {{ toJson .Values.resources }}
  securityContext: {{ toJson .Values.securityContext }}
  volumeMounts:
    - {name: siskin-config, mountPath: /etc/siskin, readOnly: true}
    - {name: siskin-data, mountPath: /var/lib/siskin}
    - {name: siskin-tmp, mountPath: /tmp}
    {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* Takes a variable's name, a Secret and a key. */}}
{{- define "siskin.secretEnv" -}}
{{- dict "name" (index . 0) "valueFrom" (dict "secretKeyRef" (dict "name" (index . 1) "key" (index . 2))) | toJson -}}
{{- end -}}

{{/* Items of volumes. */}}
{{- define "siskin.volumes" -}}
- name: siskin-config
  configMap:
    name: {{ include "siskin.fullname" . }}
    items:
      - {key: siskin.yaml, path: siskin.yaml}
      {{- range $path, $_ := .Values.files }}
      - {key: {{ include "siskin.fileKey" $path | quote }}, path: {{ quote $path }}}
      {{- end }}
- name: siskin-data
  {{- if include "siskin.persists" . }}
  persistentVolumeClaim:
    claimName: {{ .Values.gateway.persistence.existingClaim | default (include "siskin.fullname" .) | quote }}
  {{- else }}
  emptyDir: {}
  {{- end }}
- name: siskin-tmp
  emptyDir: {}
{{- with .Values.extraVolumes }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end -}}

{{/* Not empty if the store is a SQLite file on a claim. */}}
{{- define "siskin.persists" -}}
{{- if and (eq .Values.mode "gateway") .Values.gateway.persistence.enabled (not .Values.redis.existingSecret) }}true{{ end -}}
{{- end -}}
