{{- $siskin := .Subcharts.siskin }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        {{- with $siskin }}{{ include "siskin.podLabels" . | nindent 8 }}{{ end }}
      {{- with $siskin }}
      annotations: {{- include "siskin.podAnnotations" . | nindent 8 }}
      {{- end }}
    spec:
      {{- with $siskin }}
      initContainers: {{- include "siskin.sidecar" . | nindent 8 }}
      volumes: {{- include "siskin.volumes" . | nindent 8 }}
      {{- end }}
      containers:
        - name: app
          image: {{ .Values.image | quote }}
          command: [node, /opt/siskin/examples/support-bot/server.js]
          env:
            - {name: HOST, value: 0.0.0.0}
            - name: OPENAI_API_KEY
              valueFrom: {secretKeyRef: {name: openai, key: api-key}}
            {{- with $siskin }}
            - name: OPENAI_BASE_URL
              value: {{ include "siskin.proxyUrl" . }}/v1
            {{- end }}
          ports:
            - {name: http, containerPort: 3000}
          readinessProbe:
            tcpSocket: {port: http}
