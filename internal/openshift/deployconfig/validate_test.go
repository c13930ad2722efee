package deployconfig

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
)

const template = `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web}]}}`

func parse(t *testing.T, spec string) *dcv1.DeploymentConfig {
	t.Helper()
	var dc dcv1.DeploymentConfig
	if err := yaml.Unmarshal([]byte("{metadata: {name: web, namespace: shop}, spec: {"+spec+"}}"), &dc); err != nil {
		t.Fatal(err)
	}
	return Defaulted(&dc)
}

func TestProblems(t *testing.T) {
	if got := Problems(parse(t, "")); !strings.HasPrefix(got, "spec.template: Required") {
		t.Errorf("without a template: %q", got)
	}
	const rolling, trigger = "spec.strategy.rollingParams.", "spec.triggers[0].imageChangeParams"
	for spec, field := range map[string]string{
		`strategy: {rollingParams: null, customParams: {}, resources: {}}, triggers: null`:                              "",
		`triggers: [{type: ImageChange, imageChangeParams: {containerNames: [x], from: {kind: ImageStream, name: a}}}]`: "",
		`selector: {app: other}`:   "spec.selector",
		`replicas: -1`:             "spec.replicas",
		`replica: 3`:               "spec.replica",
		`strategy: {type: Canary}`: "spec.strategy.type",
		`strategy: {type: Custom}`: "spec.strategy.customParams.image",
		`strategy: {customParams: {command: [openshift-deploy]}}`:                                    "spec.strategy.customParams.image",
		`strategy: {rollingParams: {maxSurge: 0, maxUnavailable: 0%}}`:                               rolling + "maxUnavailable",
		`strategy: {rollingParams: {maxUnavailable: 101%}}`:                                          rolling + "maxUnavailable",
		`strategy: {rollingParams: {maxSurge: many}}`:                                                rolling + "maxSurge",
		`minReadySeconds: 600`:                                                                       rolling + "timeoutSeconds",
		`strategy: {activeDeadlineSeconds: 600}`:                                                     rolling + "timeoutSeconds",
		`strategy: {rollingParams: {pre: {execNewPod: {command: [x]}}}}`:                             rolling + "pre.failurePolicy",
		`strategy: {rollingParams: {pre: {failurePolicy: Abort}}}`:                                   rolling + "pre",
		`strategy: {rollingParams: {pre: {failurePolicy: Abort, execNewPod: {}}}}`:                   rolling + "pre.execNewPod.command",
		`strategy: {rollingParams: {post: {failurePolicy: Abort, tagImages: [{to: {name: A}}]}}}`:    rolling + "post.tagImages[0].to",
		`triggers: [{type: Webhook}]`:                                                                "spec.triggers[0].type",
		`triggers: [{type: ImageChange}]`:                                                            trigger,
		`triggers: [{type: ImageChange, imageChangeParams: {from: {name: "a:b"}}}]`:                  trigger + ".containerNames",
		`triggers: [{type: ImageChange, imageChangeParams: {containerNames: [x], from: {name: a}}}]`: trigger + ".from",
	} {
		got, _, _ := strings.Cut(Problems(parse(t, template+", "+spec)), ":")
		if got != field {
			t.Errorf("%s: names %q, want %q", spec, got, field)
		}
	}
}

func TestBounds(t *testing.T) {
	for params, want := range map[string][2]int32{
		"":                    {3, 2},
		"maxSurge: 1":         {1, 0},
		"maxSurge: 0":         {0, 2},
		"maxUnavailable: 0%":  {3, 0},
		"maxUnavailable: 5%":  {0, 1},
		"maxUnavailable: 100": {0, 10},
	} {
		dc := parse(t, template+", strategy: {rollingParams: {"+params+"}}")
		if surge, unavailable := Bounds(dc.Spec.Strategy.RollingParams, 10); [2]int32{surge, unavailable} != want {
			t.Errorf("%q: %d and %d, want %v", params, surge, unavailable, want)
		}
	}
}
