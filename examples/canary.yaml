# A canary that takes a quarter of the pods, waits for you, and then goes on by itself.
#
#   kubectl apply -f examples/canary.yaml
#   flotilla rollout status shop
#   flotilla rollout set-image shop web=nginx:1.29-alpine
#   flotilla rollout status shop --until-paused
#   flotilla rollout get shop
#   flotilla rollout promote shop     # or: abort
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  replicas: 4
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: web
          image: nginx:1.28-alpine
          ports:
            - containerPort: 80
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause: {}
        - setWeight: 50
        - pause: {duration: 10s}
