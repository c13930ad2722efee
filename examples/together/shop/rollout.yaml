apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  annotations:
    # The ImageStream writes the image, and the Application does not count that as drift.
    image.openshift.io/triggers: >-
      [{"from": {"kind": "ImageStreamTag", "name": "shop:live"},
        "fieldPath": "spec.template.spec.containers[?(@.name==\"web\")].image"}]
spec:
  replicas: 4
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: web, image: "registry.example.com/shop:live"}]
  strategy:
    canary:
      steps:
        - setWeight: 25
        - analysis: {templates: [{templateName: smoke-test}]}
        - setWeight: 75
