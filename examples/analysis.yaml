# A canary that is tested by a Job before it gets more pods. It needs no metrics server.
#
#   kubectl apply -f examples/analysis.yaml
#   flotilla rollout set-image checkout web=nginx:1.29-alpine   # passes
#   flotilla rollout set-image checkout web=httpd:2.4-alpine    # serves another page, and is aborted
#   flotilla rollout get checkout
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke-test
spec:
  args:
    - name: service
  metrics:
    - name: front-page
      count: 3
      interval: 5s
      failureLimit: 1
      provider:
        job:
          spec:
            backoffLimit: 0
            activeDeadlineSeconds: 120
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: check
                    image: busybox:1.37
                    command: [sh, -c, 'wget -T 5 -qO- "http://$SERVICE" | grep nginx']
                    env:
                      - name: SERVICE
                        value: "{{args.service}}"
---
apiVersion: v1
kind: Service
metadata:
  name: checkout-canary
spec:
  selector:
    app: checkout
  ports:
    - port: 80
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
spec:
  replicas: 4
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
          ports:
            - containerPort: 80
  strategy:
    canary:
      canaryService: checkout-canary
      steps:
        - setWeight: 25
        - analysis:
            templates:
              - templateName: smoke-test
            args:
              - name: service
                value: checkout-canary
