# Adds the sidecar to a Deployment without Helm. Change the name of the container "app" to yours, then:
#
#   kubectl create configmap siskin --from-file siskin.yaml
#   kubectl patch deployment NAME --patch-file sidecar-patch.yaml
#
# siskin.yaml needs these keys:
#
#   revision: ${SISKIN_REVISION}
#   listen: {admin: ':8788'}
#   admin: {token: '${SISKIN_TOKEN}'}
#   store: {redis: '${SISKIN_REDIS_URL}'}
spec:
  template:
    spec:
      initContainers:
        - name: siskin
          image: siskin:0.2.0
          restartPolicy: Always
          args: [serve, --config, /etc/siskin/siskin.yaml]
          ports: [{ name: siskin-admin, containerPort: 8788 }]
          env:
            - name: SISKIN_REVISION
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['pod-template-hash']" } }
            - name: SISKIN_TOKEN
              valueFrom: { secretKeyRef: { name: siskin, key: token } }
            - name: SISKIN_REDIS_URL
              valueFrom: { secretKeyRef: { name: siskin, key: redis-url } }
          startupProbe:
            httpGet: { path: /readyz, port: 8788 }
            periodSeconds: 1
            failureThreshold: 120
          securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false }
          volumeMounts: [{ name: siskin-config, mountPath: /etc/siskin, readOnly: true }]
      containers:
        - name: app
          env: [{ name: OPENAI_BASE_URL, value: 'http://127.0.0.1:8787/v1' }]
      volumes:
        - name: siskin-config
          configMap: { name: siskin }
