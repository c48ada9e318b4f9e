# In a Rollout whose sidecar has revisionLabel: rollouts-pod-template-hash and service.selector: {role: canary}:
#
#   strategy:
#     canary:
#       canaryMetadata: {labels: {role: canary}}
#       steps:
#         - setWeight: 10
#         - analysis:
#             templates: [{templateName: siskin}]
#             args:
#               - {name: url, value: 'http://support-bot-siskin.staging.svc:8788'}
#               - {name: revision, valueFrom: {podTemplateHashValue: Latest}}
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: siskin
spec:
  args:
    - name: url
    - name: revision
    - name: tier
      value: full
    # Change it to measure a revision again after an inconclusive run.
    - name: attempt
      value: '1'
    - name: token
      valueFrom:
        secretKeyRef: { name: siskin, key: gate-token }
  metrics:
    - name: siskin
      # While the run is under way the verdict is null, neither condition holds, and Argo asks again.
      successCondition: result == "pass" || result == "warn"
      failureCondition: result == "block" || result == "inconclusive"
      interval: 30s
      count: 120
      consecutiveSuccessLimit: 1
      # Below count. Argo calls an analysis that stays within its limits a success, even if nothing passed.
      inconclusiveLimit: 119
      provider:
        web:
          method: POST
          url: '{{args.url}}/v1/runs'
          headers:
            - { key: Authorization, value: 'Bearer {{args.token}}' }
            - { key: Content-Type, value: application/json }
            # The first call starts the run, and the others read it.
            - { key: Idempotency-Key, value: 'argo-{{args.revision}}-{{args.tier}}-{{args.attempt}}' }
          body: '{"revision": "{{args.revision}}", "tier": "{{args.tier}}"}'
          jsonPath: '{$.verdict}'
