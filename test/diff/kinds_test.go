package diff_test

import "strings"

// A kind is what the random manifests and edits of one kind are made from. Paths are words and indexes.
type kind struct {
	base string
	// choices are the values that a manifest, or a person, may give a field. "" leaves it out.
	choices []choice
	// edits are what only a person does.
	edits []choice
	// merged names the lists to which others may add items, and mergedByServer those of a server-side apply alone.
	merged, mergedByServer string
}

type choice struct {
	path   string
	values []string
}

func of(path string, values ...string) choice { return choice{path, values} }

func under(prefix string, choices ...choice) []choice {
	for i := range choices {
		choices[i].path = prefix + " " + choices[i].path
	}
	return choices
}

var (
	metadataChoices = under("metadata",
		of("labels", "", "null", "{}", "{a: b}", "{a: c, empty: ''}"),
		of("annotations note", "", "one", "''"),
		of("finalizers", "", "[]", "[example.com/a]", "[example.com/b, example.com/a]"),
	)
	metadataEdits = under("metadata",
		of("labels a", "", "edited"),
		of("annotations kubectl.kubernetes.io/last-applied-configuration", ""),
	)
)

const (
	template = `selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}, creationTimestamp: null}, spec: {containers: [{name: web, image: "web:1"}]}}`
	podLists = "containers initContainers env ports volumes volumeMounts imagePullSecrets topologySpreadConstraints"
	spread   = "{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: "
)

func podChoices(podSpec string, more ...choice) []choice {
	return append(append(more, under(podSpec+" containers 0",
		of("image", "web:1", "web:2"),
		of("imagePullPolicy", "", "''", "Always", "IfNotPresent"),
		of("args", "", "[]", "null", "[a]", "[a, b]"),
		of("tty", "", "false", "true"),
		of("env", "", "[]", "null", "[{name: A, value: a}]", "[{name: A, value: ''}, {name: B, value: b}]", "[{name: B, value: b}, {name: A, value: c}]",
			"[{name: A, value: a}, {name: B, value: b}, {name: A, value: d}]", "[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
			"[{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
		of("ports", "", "[{containerPort: 80}]", "[{name: http, containerPort: 80}]", "[{name: http, containerPort: 81}]",
			"[{name: udp, containerPort: 53, protocol: UDP}, {name: tcp, containerPort: 53}]", "[{name: tcp, containerPort: 53, protocol: TCP}]"),
		of("resources", "", "{}", "{requests: {cpu: 0.5}}", "{requests: {cpu: 500m, memory: 1024Mi}}", "{limits: {cpu: 2}}"),
		of("livenessProbe", "", "{httpGet: {port: 80}}", "{exec: {command: [ok]}, initialDelaySeconds: 0}", "{tcpSocket: {port: 80}, periodSeconds: 5}"),
		of("securityContext", "", "{}", "{runAsUser: 0, privileged: false}", "{capabilities: {drop: [ALL]}}"),
	)...), under(podSpec,
		of("serviceAccountName", "", "one", "two"),
		of("nodeSelector", "", "{}", "{disk: fast}", "{zone: a}"),
		of("tolerations", "", "[]", "[{key: a, operator: Exists}]", "[{key: a, value: '', effect: NoSchedule}]"),
		of("imagePullSecrets", "", "[]", "[{name: a}]", "[{name: b}, {name: a}]"),
		of("initContainers", "", "[{name: a, image: 'a:1'}]", "[{name: a, image: 'a:1'}, {name: b, image: 'b:1'}]", "[{name: b, image: 'b:1'}, {name: a, image: 'a:2'}]"),
		of("volumes", "", "[{name: v, emptyDir: {}}]", "[{name: v, configMap: {name: c}}]", "[{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]"),
		of("topologySpreadConstraints", "", "["+spread+"ScheduleAnyway}]", "["+spread+"DoNotSchedule}, "+spread+"ScheduleAnyway}]"),
	)...)
}

func podEdits(podSpec string) []choice {
	return under(podSpec,
		of("containers 1", "{name: proxy, image: 'proxy:1'}"),
		of("containers 0 env 0 value", "", "edited"),
		of("containers 0 ports 0 containerPort", "83"),
		of("tolerations 0 effect", "", "NoExecute"),
		of("priorityClassName", "high"),
	)
}

var kinds = map[string]kind{
	"ConfigMap": {
		base:    "apiVersion: v1, kind: ConfigMap",
		choices: []choice{of("data", "", "{}", "null", "{a: b}", "{a: '', c: d}"), of("binaryData", "", "{bin: Yg==}")},
		edits:   []choice{of("data a", "", "edited"), of("data added", "x")},
	},
	"Secret": {
		base:    "apiVersion: v1, kind: Secret",
		choices: []choice{of("data", "", "{a: Yg==}", "{a: '', b: Yw==}"), of("stringData", "", "{a: b}", "{c: d}"), of("type", "", "Opaque")},
		edits:   []choice{of("data a", "", "eA==")},
	},
	"Deployment": {
		base: "apiVersion: apps/v1, kind: Deployment, spec: {" + template + "}",
		choices: podChoices("spec template spec", under("spec",
			of("replicas", "", "0", "1", "3"), of("paused", "", "false", "true"),
			of("strategy", "", "{}", "{type: Recreate}", "{type: RollingUpdate}", "{type: RollingUpdate, rollingUpdate: {maxSurge: 1}}"),
		)...),
		edits: podEdits("spec template spec"), merged: podLists,
	},
	"StatefulSet": {
		base: "apiVersion: apps/v1, kind: StatefulSet, spec: {" + template + `, serviceName: web,
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]}`,
		choices: under("spec", of("replicas", "", "0", "2"), of("template spec containers 0 image", "web:1", "web:2"),
			of("updateStrategy", "", "{type: OnDelete}", "{type: RollingUpdate, rollingUpdate: {partition: 1}}")),
		edits: podEdits("spec template spec"), merged: podLists,
	},
	"CronJob": {
		base: `apiVersion: batch/v1, kind: CronJob,
  spec: {schedule: "0 3 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: web, image: "web:1"}]}}}}}`,
		choices: podChoices("spec jobTemplate spec template spec", of("spec suspend", "", "false", "true"), of("spec concurrencyPolicy", "", "''", "Forbid")),
		edits:   podEdits("spec jobTemplate spec template spec"), merged: podLists,
	},
	"Service": {
		base: "apiVersion: v1, kind: Service",
		choices: under("spec",
			of("ports", "[{port: 80, targetPort: 8080}]", "[{name: http, port: 80, targetPort: web}]", "[{name: http, port: 81, targetPort: web}]",
				"[{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}]", "[{name: tcp, port: 53}]", "[{name: tcp, port: 53}, {name: http, port: 80, targetPort: 8081}]"),
			of("selector", "", "{app: a}", "{app: b, tier: c}"), of("type", "", "''", "ClusterIP"), of("clusterIP", "", "''"),
			of("sessionAffinity", "", "None", "ClientIP"), of("publishNotReadyAddresses", "", "false", "true")),
		edits:  under("spec", of("ports 0 port", "83"), of("ports 0 name", "edited"), of("ports 0 protocol", "UDP"), of("ports 1", "{name: added, port: 90}"), of("selector added", "x")),
		merged: "ports",
	},
	"NetworkPolicy": {
		base: "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy",
		choices: under("spec", of("podSelector", "{}", "{matchLabels: {app: a}}"), of("policyTypes", "[Ingress]", "[Ingress, Egress]"),
			of("ingress", "", "[]", "null", "[{}]", "[{from: [{podSelector: {}}]}]", "[{ports: [{port: 80}]}]", "[{from: [], ports: [{port: 80, protocol: UDP}]}]")),
		edits: under("spec", of("ingress 0 from 0 namespaceSelector", "{}"), of("ingress 0 ports 0 endPort", "90"), of("ingress 0 ports 0 protocol", "UDP"), of("egress", "[{}]")),
	},
	"Role": {
		base: "apiVersion: rbac.authorization.k8s.io/v1, kind: Role",
		choices: []choice{of("rules", "", "[]", "null", "[{apiGroups: [''], resources: [pods], verbs: [get]}]",
			"[{apiGroups: [''], resources: [pods], verbs: [get, list], resourceNames: []}]")},
		edits: []choice{of("rules 0 resourceNames", "[a]"), of("rules 0 verbs 1", "delete")},
	},
	"RoleBinding": {
		base:    "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: r}",
		choices: []choice{of("subjects", "", "[]", "null", "[{kind: User, name: a}]", "[{kind: ServiceAccount, name: a, apiGroup: ''}]")},
		edits:   []choice{of("subjects 0 namespace", "other"), of("subjects 1", "{kind: Group, name: all}")},
	},
	"PodDisruptionBudget": {
		base: "apiVersion: policy/v1, kind: PodDisruptionBudget",
		choices: []choice{of("spec", "{minAvailable: 1}", "{minAvailable: 50%, selector: {}}", "{maxUnavailable: 0, selector: {matchLabels: {a: b}}}",
			"{maxUnavailable: 1, selector: {matchLabels: {c: d}}}")},
		edits: []choice{of("spec selector matchLabels added", "x")},
	},
	"Widget": {
		base: "apiVersion: example.com/v1, kind: Widget, spec: {}",
		choices: under("spec", of("size", "", "0", "1", "9007199254740993"), of("colour", "", "''", "red", "blue"),
			of("routes", "", "[]", "[{path: /a}]", "[{path: /a, weight: 2}, {path: /b}]"),
			of("listeners", "", "[{name: a}]", "[{name: a, port: 81}, {name: b}]", "[{name: b}, {name: a}]"),
			of("values", "", "{}", "{cpu: 1}", "{cpu: 0.5, nested: {a: b}}", "{cpu: null}", "{nested: {a: null, $patch: delete}}", "{nested: [a]}")),
		edits:          under("spec", of("routes 0 weight", "5"), of("routes 0 host", "edited"), of("listeners 2", "{name: added}"), of("values added", "x"), of("size", "null")),
		mergedByServer: "listeners",
	},
	"Gadget": {
		base: "apiVersion: example.com/v1, kind: Gadget",
		choices: []choice{of("top", "", "a", "{a: b}"),
			of("spec", "", "{}", "{a: 1}", "{a: '1', b: false}", "{a: null}", "{list: [{a: 1}]}", "{list: [{a: 1, b: null}], b: {c: {}}}", "{list: []}")},
		edits: under("spec", of("a", "", "2"), of("list 0 added", "x"), of("b c d", "x")),
	},
}

func (k kind) merges(list string, serverSide bool) bool {
	names := " finalizers " + k.merged + " "
	if serverSide {
		names += k.mergedByServer + " "
	}
	return strings.Contains(names, " "+list+" ")
}

// crds define Widget, which has a schema with defaults, and Gadget, which holds anything.
const crds = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                colour: {type: string, default: red}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                routes:
                  type: array
                  items: {type: object, properties: {path: {type: string}, host: {type: string}, weight: {type: integer, default: 1}}}
                listeners:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer, default: 80}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
