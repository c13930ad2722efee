# A release that aborts itself when its pods are not ready in time. In the sandbox:
#
#   kubectl apply -f examples/deadline.yaml
#   flotilla rollout status cart
#   flotilla rollout set-image cart web=nginx:unready
#   flotilla rollout status cart     # fails after 20 s; the old pods still serve
#   flotilla rollout undo cart
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
spec:
  replicas: 3
  progressDeadlineSeconds: 20
  progressDeadlineAbort: true
  selector:
    matchLabels:
      app: cart
  template:
    metadata:
      labels:
        app: cart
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
