# A canary that is tested by a Job before it gets more pods. It needs no metrics server.
#
#   kubectl apply -f examples/analysis.yaml
#   flotilla rollout status checkout
#   flotilla rollout set-image checkout web=nginx:1.29-alpine
#   flotilla rollout status checkout
#   flotilla rollout get checkout
#
# With web=httpd:2.4-alpine, which serves another page, the release is aborted. The sandbox runs no
# command, so there the Job passes unless its own image is tagged :fail.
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
