# A release that aborts itself when its pods are not ready in time. In the sandbox:
#
#   kubectl apply -f examples/deadline.yaml
#   flotilla rollout set-image checkout web=nginx:unready
#   flotilla rollout status checkout     # fails after 20 s; the old pods still serve
#   flotilla rollout undo checkout
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
spec:
  replicas: 3
  progressDeadlineSeconds: 20
  progressDeadlineAbort: true
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      containers:
        - name: web
          image: nginx:1.28-alpine
  strategy:
    canary:
      maxUnavailable: 0
      steps:
        - setWeight: 33
        - pause: {duration: 5s}
