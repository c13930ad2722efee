# Objects for the panels that a healthy Rollout leaves empty.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: invalid}
spec:
  selector: {matchLabels: {app: invalid}}
  strategy: {blueGreen: {activeService: missing}}
  template:
    metadata: {labels: {app: invalid}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
# The quota refuses this Rollout's ReplicaSet, which makes its reconciles fail.
apiVersion: v1
kind: Namespace
metadata: {name: full}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: none, namespace: full}
spec: {hard: {count/replicasets.apps: "0"}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: refused, namespace: full}
spec:
  selector: {matchLabels: {app: refused}}
  strategy: {canary: {}}
  template:
    metadata: {labels: {app: refused}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: web}
spec: {tags: [{name: live, reference: true, from: {kind: DockerImage, name: "web:1"}}]}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: web}
spec: {template: {metadata: {labels: {app: config}}, spec: {containers: [{name: web, image: "web:1"}]}}}
---
apiVersion: eno.azure.io/v1
kind: Composition
metadata: {name: web}
spec: {synthesizer: {name: missing}}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: failing}
spec:
  metrics:
  - name: smoke
    provider: {job: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: check, image: "check:fail"}]}}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: endless}
spec:
  templates:
  - name: only
    selector: {matchLabels: {app: endless}}
    template:
      metadata: {labels: {app: endless}}
      spec: {containers: [{name: web, image: "web:1"}]}
