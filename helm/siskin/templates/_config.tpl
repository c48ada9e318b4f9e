{{/* The user's configuration as text. */}}
{{- define "siskin.ownConfig" -}}
{{- $config := required "config is required: pass --set-file config=siskin.yaml" .Values.config -}}
{{- if kindIs "string" $config -}}
  {{- $config -}}
{{- else -}}
  {{- $globs := list -}}
  {{- range $name, $_ := $config.tools -}}
    {{- if regexMatch "[*?[{(]" $name }}{{ $globs = append $globs $name }}{{ end -}}
  {{- end -}}
  {{- if gt (len $globs) 1 -}}
    {{- fail "config.tools has several globs, of which the first match wins, and Helm sorts a map's keys: give config as text (config: |)" -}}
  {{- end -}}
  {{- toYaml $config -}}
{{- end -}}
{{- end -}}

{{/* siskin.yaml. The chart's keys are appended, so that the user's keep their order and their line numbers. */}}
{{- define "siskin.config" -}}
{{- $own := include "siskin.ownConfig" . -}}
{{- $parsed := fromYaml $own -}}
{{- with $parsed.Error }}{{ fail (printf "config is not YAML: %s" .) }}{{ end -}}
{{- $proxyHost := ternary "127.0.0.1" .Values.listenHost (eq .Values.mode "sidecar") -}}
{{- $admin := dict "token" "${SISKIN_TOKEN}" -}}
{{- if .Values.auth.gateTokenKey }}{{ $_ := set $admin "gate_token" "${SISKIN_GATE_TOKEN}" }}{{ end -}}
{{- $added := dict
  "revision" "${SISKIN_REVISION}"
  "listen" (dict
    "proxy" (printf "%s:%d" $proxyHost (int .Values.ports.proxy))
    "admin" (printf "%s:%d" .Values.listenHost (int .Values.ports.admin)))
  "admin" $admin
  "store" (ternary (dict "path" "/var/lib/siskin/store") (dict "redis" "${SISKIN_REDIS_URL}") (empty .Values.redis.existingSecret))
-}}
{{- range $key, $_ := $added -}}
  {{- if hasKey $parsed $key }}{{ fail (printf "config.%s is set by the chart, from its own values: remove it" $key) }}{{ end -}}
{{- end -}}
{{- $whole := printf "%s\n%s\n" $own (toYaml $added) -}}
{{- if not (hasKey (fromYaml $whole) "listen") -}}
  {{- fail "config must be one YAML document whose keys start their lines, not JSON" -}}
{{- end -}}
{{- $whole -}}
{{- end -}}

{{/* A ConfigMap's key cannot hold a slash. */}}
{{- define "siskin.fileKey" -}}
{{- printf "%s-%s" (sha256sum . | trunc 8) (base .) -}}
{{- end -}}
