# Objects for the series that no panel shows. The test replaces SERVER and FLEET.
apiVersion: v1
kind: ConfigMap
metadata: {name: argo-rollouts-notification-configmap, namespace: FLEET}
data:
  service.webhook.working: "url: http://SERVER/ok"
  service.webhook.broken: "url: http://SERVER/missing"
  template.done: "webhook: {working: {method: POST}, broken: {method: POST}}"
  trigger.on-rollout-completed: "- send: [done]"
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: notifying
  annotations:
    notifications.argoproj.io/subscribe.on-rollout-completed.working: ""
    notifications.argoproj.io/subscribe.on-rollout-completed.broken: ""
spec:
  selector: {matchLabels: {app: notifying}}
  strategy: {canary: {}}
  template:
    metadata: {labels: {app: notifying}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: unused}
spec: {metrics: [{name: answers, provider: {web: {url: "http://SERVER/ok"}}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: flotilla-synthesis}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: flotilla-synthesis, namespace: flotilla-synthesis}
---
apiVersion: eno.azure.io/v1
kind: Composition
metadata: {name: failing}
spec: {synthesizer: {name: failing}}
