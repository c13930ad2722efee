# A Synthesizer that turns a ConfigMap into a web server, and one Composition that uses it.
apiVersion: eno.azure.io/v1
kind: Synthesizer
metadata:
  name: greeter
spec:
  image: busybox:1.37
  refs:
    - key: settings
      resource: {version: v1, kind: ConfigMap}
  command:
    - sh
    - -c
    - |
      replicas=$(sed -n 's/.*"replicas":"\([0-9]*\)".*/\1/p')
      cat <<END
      {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [{
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {
          "name": "$COMPOSITION_NAME", "namespace": "$COMPOSITION_NAMESPACE",
          "annotations": {"eno.azure.io/readiness": "self.status.readyReplicas == self.spec.replicas"}
        },
        "spec": {
          "replicas": $replicas,
          "selector": {"matchLabels": {"app": "$COMPOSITION_NAME"}},
          "template": {
            "metadata": {"labels": {"app": "$COMPOSITION_NAME"}},
            "spec": {
              "terminationGracePeriodSeconds": 1,
              "containers": [{"name": "web", "image": "$IMAGE", "command": ["httpd", "-f", "-p", "8080"]}]
            }
          }
        }
      }]}
      END
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
  namespace: default
data:
  replicas: "2"
---
apiVersion: eno.azure.io/v1
kind: Composition
metadata:
  name: hello
  namespace: default
spec:
  synthesizer: {name: greeter}
  bindings:
    - key: settings
      resource: {name: hello, namespace: default}
