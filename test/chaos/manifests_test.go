package chaos

// Each manifest takes a root's name. The checker relies on their shapes.

const surroundings = `
{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + argoNamespace + `}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + synthesisNamespace + `}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + spareNamespace + `}}
---
{apiVersion: eno.azure.io/v1, kind: Synthesizer, metadata: {name: echo}, spec: {image: echo}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: ` + argoNamespace + `}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: check, namespace: ` + namespace + `}
spec:
  args: [{name: image}]
  metrics:
  - name: job
    provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: check, image: "{{args.image}}"}]}}}}}
`

const rolloutHead = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s}
spec:
  revisionHistoryLimit: 1
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: web, image: "web:release-0"}]}}
`

const canaryManifest = rolloutHead + `
  replicas: 4
  analysis: {successfulRunHistoryLimit: 1, unsuccessfulRunHistoryLimit: 1}
  strategy:
    canary:
      maxSurge: 1
      maxUnavailable: 1
      steps:
      - setWeight: 50
      - analysis:
          templates: [{templateName: check}]
          args: [{name: image, valueFrom: {fieldRef: {fieldPath: "spec.template.spec.containers[0].image"}}}]
      - pause: {}
      - experiment: {duration: 1s, scaleDownDelaySeconds: 0, templates: [{name: new, specRef: canary}]}
`

const blueGreenManifest = rolloutHead + `
  replicas: 2
  strategy: {blueGreen: {activeService: %[1]s-active, autoPromotionEnabled: false, scaleDownDelaySeconds: 1, abortScaleDownDelaySeconds: 1}}
---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s-active}, spec: {clusterIP: None, selector: {app: %[1]s}}}
`

// A probe has no pods and no steps. It shows whether its slot is being served.
const probeManifest = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s}
spec:
  replicas: 0
  revisionHistoryLimit: 0
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: web, image: web}]}}
  strategy: {canary: {}}
`

// A config follows the ImageStream of its name with an s.
const configManifest = `
{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: %[1]ss}, spec: {}}
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: %[1]s}
spec:
  replicas: 2
  revisionHistoryLimit: 1
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: web, image: " "}]}}
  triggers: [{type: ImageChange, imageChangeParams: {automatic: true, containerNames: [web], from: {kind: ImageStreamTag, name: "%[1]ss:live"}}}]
  strategy:
    rollingParams:
      maxSurge: 1
      maxUnavailable: 0
      pre: {failurePolicy: Abort, execNewPod: {containerName: web, command: [migrate]}}
      post: {failurePolicy: Abort, execNewPod: {containerName: web, command: [announce]}}
`

const compositionManifest = `
apiVersion: eno.azure.io/v1
kind: Composition
metadata: {name: %[1]s}
spec: {synthesizer: {name: echo}, synthesisEnv: [{name: RELEASE, value: release-0}]}
`

// The second argument is a repository's URL.
const applicationManifest = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: ` + argoNamespace + `}
spec:
  project: default
  revisionHistoryLimit: 1
  source: {repoURL: %[2]q, path: .}
  destination: {server: "https://kubernetes.default.svc", namespace: ` + namespace + `}
`

// The second argument is a release.
const applicationFile = `
apiVersion: batch/v1
kind: Job
metadata: {name: %[1]s-migration, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "web:%[2]s"}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: %[1]s-output}
data: {release: %[2]s}
`
