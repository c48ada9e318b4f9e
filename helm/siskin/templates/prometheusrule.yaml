{{- with .Values.prometheusRule }}
{{- if .enabled }}
{{- $options := . }}
{{- $groups := ($.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- $unknown := .disabledAlerts }}
{{- range $group := $groups }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- if eq ($rule.record | default "") "siskin:stale_after:seconds" }}
      {{- $_ := set $rule "expr" (printf "vector(%d * 3600)" (int $options.staleAfterHours)) }}
    {{- else if $rule.alert }}
      {{- $_ := mergeOverwrite $rule.labels $options.alertLabels }}
      {{- $unknown = without $unknown $rule.alert }}
    {{- end }}
    {{- if not (has $rule.alert $options.disabledAlerts) }}{{ $kept = append $kept $rule }}{{ end }}
  {{- end }}
  {{- $_ := set $group "rules" $kept }}
{{- end }}
{{- with $unknown }}{{ fail (printf "prometheusRule.disabledAlerts: there is no alert %s" (join ", " .)) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "siskin.fullname" $ }}
  {{- include "siskin.metadata" (list $ .labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- end }}
