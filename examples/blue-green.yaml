# The new version starts in full behind search-preview. Promotion switches search over to it.
#
#   kubectl apply -f examples/blue-green.yaml
#   flotilla rollout status search
#   flotilla rollout set-image search web=nginx:1.29-alpine
#   flotilla rollout status search --until-paused
#   flotilla rollout promote search
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector:
    app: search
  ports:
    - port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: search-preview
spec:
  selector:
    app: search
  ports:
    - port: 80
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: search
spec:
  replicas: 2
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      containers:
        - name: web
          image: nginx:1.28-alpine
          ports:
            - containerPort: 80
  strategy:
    blueGreen:
      activeService: search
      previewService: search-preview
      autoPromotionEnabled: false
      scaleDownDelaySeconds: 30
