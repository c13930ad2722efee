package diff

import "testing"

// BenchmarkPredict is the cost of a Deployment that has changed, and BenchmarkFingerprint that of one that has not.
func BenchmarkPredict(b *testing.B) {
	c := change(parse(b, deployment, manifestFields), applied(b, parse(b, deployment, manifestFields), parse(b, deployment, liveFields)))
	r := rules(b)
	for b.Loop() {
		if p, err := r.Predict(c); err != nil || p.Modified {
			b.Fatal(p, err)
		}
	}
}

func BenchmarkFingerprint(b *testing.B) {
	c := change(parse(b, deployment, manifestFields), applied(b, parse(b, deployment, manifestFields), parse(b, deployment, liveFields)))
	r := rules(b)
	for b.Loop() {
		if _, err := r.Fingerprint(c.Desired, c.Live); err != nil {
			b.Fatal(err)
		}
	}
}

const (
	deployment     = "apiVersion: apps/v1, kind: Deployment"
	manifestFields = `metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
  spec: {containers: [{name: web, image: "web:1", ports: [{containerPort: 80}], env: [{name: A, value: a}]}]}}}`
	liveFields = `metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, progressDeadlineSeconds: 600, revisionHistoryLimit: 10,
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}, template: {metadata: {labels: {app: web}},
  spec: {dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30,
  containers: [{name: web, image: "web:1", imagePullPolicy: IfNotPresent, resources: {}, terminationMessagePolicy: File,
  ports: [{containerPort: 80, protocol: TCP}], env: [{name: A, value: a}]}]}}}`
)
