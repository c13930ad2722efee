package analysisrun

import (
	"context"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// templatesOf serves the AnalysisTemplates in a YAML map from name to spec.
func templatesOf(t *testing.T, text string) Templates {
	specs := parse[map[string]v1alpha1.AnalysisTemplateSpec](t, text)
	return Templates{Namespaced: func(_ context.Context, key client.ObjectKey) (*v1alpha1.AnalysisTemplate, error) {
		if spec, ok := specs[key.Name]; ok {
			return &v1alpha1.AnalysisTemplate{Spec: spec}, nil
		}
		return nil, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}}
}

func TestWhatCouldNeverEndIsRefusedInAdvance(t *testing.T) {
	templates := templatesOf(t, `
once: {args: [{name: a, value: x}], metrics: [{name: m, WEB}]}
streak: {metrics: [{name: m, interval: 1m, consecutiveSuccessLimit: 3, WEB}]}
endless: {metrics: [{name: m, interval: 1m, WEB}]}
trial: {dryRun: [{metricName: m}], metrics: [{name: m, interval: 1m, WEB}]}
graphite: {metrics: [{name: m, provider: {graphite: {}}}]}`)
	step := func(template, args string) string {
		return `steps: [{analysis: {templates: [{templateName: ` + template + `}], args: [` + args + `]}}]`
	}
	experiment := func(analysis string) string {
		return `steps: [{experiment: {templates: [{name: new, specRef: canary}], analyses: [{name: a, ` + analysis + `}]}}]`
	}
	field := func(path string) string { return `{name: a, valueFrom: {fieldRef: {fieldPath: ` + path + `}}}` }
	for _, c := range [][3]string{
		{"canary", step("once", ""), ""},
		{"canary", step("streak", ""), ""},
		{"canary", step("endless", ""), "steps[0].analysis: metric 'm' runs indefinitely"},
		{"canary", step("trial", ""), "runs indefinitely"},
		{"canary", `analysis: {templates: [{templateName: endless}]}`, ""},
		{"blueGreen", `prePromotionAnalysis: {templates: [{templateName: endless}]}`, "prePromotionAnalysis: metric 'm' runs indefinitely"},
		{"blueGreen", `postPromotionAnalysis: {templates: [{templateName: endless}]}`, "postPromotionAnalysis: metric 'm' runs indefinitely"},
		{"canary", step("once", field("status.currentPodHash")), ""},
		{"canary", step("once", field("status.alb.canaryTargetGroup.name")), `"status.alb.canaryTargetGroup.name" is not in the Rollout`},
		{"canary", step("once", field("status.blueGreen.activeSelector")), "no release fills it in"},
		{"canary", step("once", field("status.canary.weights.canary.weight")), "no release fills it in"},
		{"canary", "trafficRouting: {}, " + step("once", field("status.canary.weights.canary.weight")), ""},
		{"canary", experiment(`templateName: endless`), ""},
		{"canary", experiment(`templateName: endless, requiredForCompletion: true`), "experiment.analyses[0]: metric 'm' runs indefinitely"},
		{"canary", experiment(`templateName: missing`), "'missing' not found"},
		{"canary", experiment(`templateName: graphite`), "provider.graphite is not supported"},
		{"canary", experiment(`templateName: once, args: [` + field("status.albs") + `]`), "no release fills it in"},
		{"canary", experiment(`templateName: once, args: [{name: a, value: "{{templates.new.podTemplateHash}} {{experiment.availableAt}}"}]`), ""},
		{"canary", experiment(`templateName: once, args: [{name: a, value: "{{templates.old.podTemplateHash}}"}]`), "failed to resolve"},
	} {
		ro := parse[v1alpha1.Rollout](t, `{metadata: {namespace: shop}, spec: {strategy: {`+c[0]+`: {`+c[1]+`}}}}`)
		_, err := templates.CheckRollout(t.Context(), &ro)
		if (err == nil) != (c[2] == "") || err != nil && (!IsInvalid(err) || !strings.Contains(err.Error(), c[2])) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestOneTemplateCannotSwitchOffAnother(t *testing.T) {
	templates := templatesOf(t, `
gate: {args: [{name: url, valueFrom: {secretKeyRef: {name: s, key: k}}}], metrics: [{name: checkout-errors, WEB}]}
trial: {dryRun: [{metricName: errors}], metrics: [{name: errors, WEB}, {name: latency, WEB}]}
all: {dryRun: [{metricName: ".*"}], args: [{name: x, value: a.b}], metrics: [{name: "{{args.x}}", WEB}]}
lookalike: {metrics: [{name: a-b, WEB}]}
wrapper: {dryRun: [{metricName: ".*"}], templates: [{templateName: gate}]}
redirect: {args: [{name: url, value: elsewhere}], metrics: [{name: r, WEB}]}`)
	for names, want := range map[string]string{
		"gate trial":          "dry: errors",
		"trial gate":          "dry: errors",
		"all lookalike trial": "dry: a.b errors",
		"wrapper":             "AnalysisTemplate 'wrapper': dryRun[0]: the rule matches none of this template's own metrics",
		"gate redirect":       "argument 'url' has different values in two templates",
	} {
		var request Request
		for name := range strings.FieldsSeq(names) {
			request.Templates = append(request.Templates, v1alpha1.AnalysisTemplateRef{TemplateName: name})
		}
		spec, err := templates.Spec(t.Context(), "shop", request)
		metrics, _ := Metrics(&spec)
		got := "dry:"
		for _, m := range metrics {
			if m.DryRun {
				got += " " + m.Name
			}
		}
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}

func TestMetricsShareTheRoomForArguments(t *testing.T) {
	spec := parse[v1alpha1.AnalysisRunSpec](t, `{args: [{name: a}], metrics: [{name: m, provider: {web: {url: "{{args.a}}"}}}]}`)
	spec.Args[0].Value = new(strings.Repeat("x", 600<<10))
	if _, err := Metrics(&spec); err != nil {
		t.Fatal(err)
	}
	spec.Metrics = append(spec.Metrics, spec.Metrics[0])
	if _, err := Metrics(&spec); !IsInvalid(err) || !strings.Contains(err.Error(), "arguments add more than") {
		t.Errorf("got %v", err)
	}
}
