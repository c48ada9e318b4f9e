# For a sidecar with revisionLabel: pod-template-hash and service.selector: {app: support-bot}. Flagger relabels the
# primary's pods app: support-bot-primary, so that Service reaches the canary's sidecars alone.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: support-bot
  namespace: staging
spec:
  provider: kubernetes
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: support-bot }
  service: { port: 3000 }
  analysis:
    interval: 30s
    threshold: 3
    iterations: 2
    webhooks:
      # Holds the promotion until the run has passed.
      - name: siskin
        type: confirm-promotion
        url: http://support-bot-siskin.staging.svc:8788/v1/webhooks/flagger
        metadata:
          # Whoever can read this Canary can read the token: never use the admin token here.
          token: ${SISKIN_GATE_TOKEN}
          tier: full
      # Ends the wait if the run does not pass.
      - name: siskin-rollback
        type: rollback
        url: http://support-bot-siskin.staging.svc:8788/v1/webhooks/flagger/rollback
        metadata:
          token: ${SISKIN_GATE_TOKEN}
