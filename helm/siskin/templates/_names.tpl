{{- define "siskin.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (eq .Release.Name .Chart.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "siskin.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes the chart's context, and optionally more labels. */}}
{{- define "siskin.metadata" -}}
{{- $chart := first . -}}
namespace: {{ $chart.Release.Namespace | quote }}
labels: {{- merge (include "siskin.labels" $chart | fromYaml) (rest . | first | default dict) | toYaml | nindent 2 }}
{{- end -}}
