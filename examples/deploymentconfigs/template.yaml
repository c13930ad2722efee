# A Template as OpenShift 3 wrote them, for trying `flotilla convert`:
#   flotilla convert -f examples/deploymentconfigs/template.yaml -p NAME=web | kubectl apply -f -
#   flotilla image tag docker.io/library/nginx:1.27 web:latest
#   flotilla dc status web
apiVersion: v1
kind: Template
metadata:
  name: web
labels:
  app: ${NAME}
parameters:
  - name: NAME
    required: true
  - name: REPLICAS
    value: "2"
  - name: PASSWORD
    generate: expression
    from: "[a-zA-Z0-9]{16}"
objects:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: ${NAME}
    stringData:
      password: ${PASSWORD}
  - apiVersion: v1
    kind: ImageStream
    metadata:
      name: ${NAME}
  - apiVersion: v1
    kind: BuildConfig
    metadata:
      name: ${NAME}
    spec:
      output:
        to: {kind: ImageStreamTag, name: "${NAME}:latest"}
  - apiVersion: v1
    kind: DeploymentConfig
    metadata:
      name: ${NAME}
    spec:
      replicas: ${{REPLICAS}}
      triggers:
        - type: ConfigChange
        - type: ImageChange
          imageChangeParams:
            automatic: true
            containerNames: [web]
            from: {kind: ImageStreamTag, name: "${NAME}:latest"}
      strategy:
        type: Rolling
        rollingParams:
          pre:
            failurePolicy: Abort
            execNewPod:
              command: [sh, -c, echo preparing $OPENSHIFT_DEPLOYMENT_NAME]
      template:
        metadata:
          labels:
            app: ${NAME}
        spec:
          containers:
            - name: web
              image: " "
              ports:
                - containerPort: 80
  - apiVersion: v1
    kind: Service
    metadata:
      name: ${NAME}
    spec:
      selector:
        deploymentconfig: ${NAME}
      ports:
        - port: 80
  - apiVersion: v1
    kind: Route
    metadata:
      name: ${NAME}
    spec:
      to: {kind: Service, name: "${NAME}"}
