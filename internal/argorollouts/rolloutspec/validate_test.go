package rolloutspec

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func TestEachFaultNamesItsField(t *testing.T) {
	const (
		valid  = `{selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}, strategy: {canary: {}}}`
		canary = "spec.strategy.canary."
		blue   = "spec.strategy.blueGreen."
	)
	for change, want := range map[string]string{
		`replicas: 0`:                           "",
		`replicas: -1`:                          "spec.replicas",
		`minReadySeconds: 600`:                  "spec.progressDeadlineSeconds",
		`selector: null`:                        "spec.selector",
		`selector: {matchLabels: {app: other}}`: "spec.template.metadata.labels",
		`strategy: {canary: null}`:              "spec.strategy",

		`strategy: {blueGreen: {activeService: a}}`:                                                "spec.strategy",
		`strategy: {canary: null, blueGreen: {}}`:                                                  blue + "activeService",
		`strategy: {canary: null, blueGreen: {activeService: a, previewService: a}}`:               blue + "previewService",
		`strategy: {canary: null, blueGreen: {activeService: a, scaleDownDelayRevisionLimit: 11}}`: blue + "scaleDownDelayRevisionLimit",

		`strategy: {canary: {maxSurge: 0, maxUnavailable: 0%}}`:                    canary + "maxSurge",
		`strategy: {canary: {maxUnavailable: some}}`:                               canary + "maxUnavailable",
		`strategy: {canary: {dynamicStableScale: true}}`:                           canary + "dynamicStableScale",
		`strategy: {canary: {antiAffinity: {}}}`:                                   canary + "antiAffinity",
		`strategy: {canary: {canaryMetadata: {labels: {app: canary}}}}`:            canary + "canaryMetadata.labels[app]",
		`strategy: {canary: {replicaProgressThreshold: {type: Most}}}`:             canary + "replicaProgressThreshold.type",
		`strategy: {canary: {steps: [{pause: {duration: "90"}}, {}]}}`:             canary + "steps[1]",
		`strategy: {canary: {steps: [{setWeight: 5, pause: {}}]}}`:                 canary + "steps[0]",
		`strategy: {canary: {steps: [{pause: {duration: 1d}}]}}`:                   canary + "steps[0].pause.duration",
		`strategy: {canary: {steps: [{setCanaryScale: {replicas: 1}}]}}`:           canary + "steps[0].setCanaryScale",
		`strategy: {canary: {steps: [{experiment: {templates: [{specRef: x}]}}]}}`: canary + "steps[0].experiment.templates[0].specRef",
	} {
		var ro v1alpha1.Rollout
		for _, text := range []string{valid, "{" + change + "}"} {
			if err := yaml.UnmarshalStrict([]byte(text), &ro.Spec); err != nil {
				t.Fatal(err)
			}
		}
		errs, got := checkRollout(&ro), ""
		for _, err := range errs {
			got += err.Field
		}
		if got != want {
			t.Errorf("%s: got %v, want a fault at %q", change, errs, want)
		}
	}
}
