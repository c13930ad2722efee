package analysisrun

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "WEB", "provider: {web: {url: u}}")), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSpec(t *testing.T) {
	specs := parse[map[string]v1alpha1.AnalysisTemplateSpec](t, `
shop/a: {metrics: [{name: a, WEB}], args: [{name: x}, {name: z, value: "1"}], templates: [{templateName: c, clusterScope: true}, {templateName: b}]}
shop/b: {metrics: [{name: b, WEB}], args: [{name: x, value: b}], templates: [{templateName: a}]}
/c: {metrics: [{name: c, WEB}], args: [{name: z}]}
shop/clash: {metrics: [{name: a, WEB}]}
shop/other: {metrics: [{name: o, WEB}], args: [{name: z, value: "2"}]}
shop/needy: {metrics: [{name: m, WEB}], args: [{name: q}]}`)
	get := func(key client.ObjectKey) (v1alpha1.AnalysisTemplateSpec, error) {
		spec, ok := specs[key.String()]
		switch {
		case key.Name == "unreadable":
			return spec, errors.New("timeout")
		case !ok:
			return spec, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
		}
		return spec, nil
	}
	templates := Templates{
		Namespaced: func(_ context.Context, key client.ObjectKey) (*v1alpha1.AnalysisTemplate, error) {
			spec, err := get(key)
			return &v1alpha1.AnalysisTemplate{Spec: spec}, err
		},
		Cluster: func(_ context.Context, key client.ObjectKey) (*v1alpha1.ClusterAnalysisTemplate, error) {
			spec, err := get(key)
			return &v1alpha1.ClusterAnalysisTemplate{Spec: spec}, err
		},
	}
	for request, want := range map[string]string{
		`{templates: [{templateName: a}]}`: "a b c x=b z=1 ",
		`{templates: [{templateName: b}], args: [{name: z, value: "9"}, {name: extra, value: e}]}`: "b a c x=b z=9 ",
		`{templates: [{templateName: a}, {templateName: clash}]}`:                                  "invalid: two metrics have the same name 'a'",
		`{templates: [{templateName: a}, {templateName: other}]}`:                                  "invalid: argument 'z' has different values in two templates",
		`{templates: [{templateName: needy}]}`:                                                     "invalid: args.q was not resolved",
		`{templates: [{templateName: c}]}`:                                                         "invalid: AnalysisTemplate 'c' not found",
		`{templates: [{templateName: a}], dryRun: [{metricName: a}, {metricName: a}]}`:             "invalid: two dryRun rules have the same name 'a'",
		`{templates: [{templateName: unreadable}]}`:                                                "reading AnalysisTemplate unreadable: timeout",
	} {
		spec, err := templates.Spec(t.Context(), "shop", parse[Request](t, request))
		var got string
		for _, metric := range spec.Metrics {
			got += metric.Name + " "
		}
		for _, arg := range spec.Args {
			got += arg.Name + "=" + *arg.Value + " "
		}
		if IsInvalid(err) {
			got = "invalid: " + err.Error()
		} else if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", request, got, want)
		}
	}
}

func TestMetrics(t *testing.T) {
	for fields, want := range map[string]string{
		`WEB`:               "count 1",
		`WEB, interval: 1m`: "count 0",
		`WEB, interval: 1m, count: "{{ args.three }}"`:                   "count 3",
		`WEB, count: 1, failureLimit: 1`:                                 "count 1",
		`WEB, count: 2`:                                                  "interval must be specified",
		`WEB, count: lots`:                                               `count "lots" must be a whole number`,
		`WEB, count: "{{args.four}}"`:                                    "failed to resolve {{args.four}}",
		`WEB, interval: "5"`:                                             `interval "5" is not a duration`,
		`WEB, initialDelay: -1s`:                                         `initialDelay "-1s" is not a duration`,
		`WEB, failureLimit: -1`:                                          "cannot both be disabled",
		`WEB, count: 1, inconclusiveLimit: 2`:                            "count must be >= inconclusiveLimit",
		`WEB, count: 1, failureLimit: 1, consecutiveSuccessLimit: 1`:     "count (1) must be >=",
		`provider: {}`:                                                   "no provider",
		`provider: {web: {url: u}, prometheus: {}}`:                      "multiple providers",
		`provider: {graphite: {}}`:                                       "provider.graphite is not supported",
		`provider: {plugin: {acme/x: {}}}`:                               "provider.plugin[acme/x] is not supported",
		`provider: {prometheus: {authentication: {sigv4: {region: r}}}}`: "sigv4 is not supported",
	} {
		spec := parse[v1alpha1.AnalysisRunSpec](t, `{args: [{name: three, value: "3"}], metrics: [{name: m, `+fields+`}]}`)
		metrics, err := Metrics(&spec)
		if err != nil {
			if !IsInvalid(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", fields, err, want)
			}
			continue
		}
		got := fmt.Sprint("count ", metrics[0].Count)
		if got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestRules(t *testing.T) {
	spec := parse[v1alpha1.AnalysisRunSpec](t, `{metrics: [{name: error-rate, WEB}, {name: latency, WEB}],
  dryRun: [{metricName: rate}], measurementRetention: [{metricName: "^l", limit: 3}]}`)
	m, err := Metrics(&spec)
	if err != nil || !m[0].DryRun || m[1].DryRun || m[0].Keep != 10 || m[1].Keep != 3 {
		t.Errorf("%+v, %v", m, err)
	}
	spec.DryRun[0].MetricName = "nothing"
	if _, err := Metrics(&spec); !IsInvalid(err) {
		t.Errorf("a rule that matches nothing: %v", err)
	}
}

func TestAValueStaysInItsString(t *testing.T) {
	metric := parse[v1alpha1.Metric](t, `{name: m, provider: {web: {url: u, body: 'f{a={{args.v}}}'}}}`)
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, `","url":"x`, "{{args.v}}", "\n"}))
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOf(pieces).Draw(t, "value"), "")
		got, err := Values{"args.v": value}.ExpandMetric(metric, maxInserted)
		if err != nil || got.Provider.Web.Body != "f{a="+value+"}" || got.Provider.Web.URL != "u" {
			t.Fatalf("%+v, %v", got.Provider.Web, err)
		}
	})
	if _, err := (Values{"v": strings.Repeat("x", 1<<10)}).Expand(strings.Repeat("{{v}}", 2<<10)); !IsInvalid(err) {
		t.Errorf("2 MiB of arguments: %v", err)
	}
}

func TestRolloutArgs(t *testing.T) {
	ro := parse[v1alpha1.Rollout](t, `{metadata: {name: web, labels: {app.kubernetes.io/name: shop}},
  spec: {replicas: 2000000, template: {spec: {containers: [{name: c, image: "web:2"}]}}}}`)
	for from, want := range map[string]string{
		`podTemplateHashValue: Stable`:                                       "old",
		`podTemplateHashValue: Latest`:                                       "new",
		`podTemplateHashValue: Newest`:                                       "invalid",
		`fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/name']"}`: "shop",
		`fieldRef: {fieldPath: "metadata.annotations['absent']"}`:            "",
		`fieldRef: {fieldPath: "spec.template.spec.containers[0].image"}`:    "web:2",
		`fieldRef: {fieldPath: "spec.template.spec.containers[-1].image"}`:   "invalid",
		`fieldRef: {fieldPath: spec.replicas}`:                               "2000000",
		`fieldRef: {fieldPath: status.availableReplicas}`:                    "0",
		`fieldRef: {fieldPath: status.alb.canaryTargetGroup.name}`:           "invalid",
		`fieldRef: {fieldPath: spec}`:                                        "invalid",
	} {
		args, err := RolloutArgs(&ro, parse[[]v1alpha1.AnalysisRunArgument](t, `[{name: a, valueFrom: {`+from+`}}]`), "old", "new")
		got := "invalid"
		if !IsInvalid(err) {
			got = *args[0].Value
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", from, got, want)
		}
	}
}

func TestTooManyMetricsAreRefusedWithinBounds(t *testing.T) {
	bounded.Run(t, func() {
		_, err := Metrics(&v1alpha1.AnalysisRunSpec{Metrics: make([]v1alpha1.Metric, maxMetrics+1)})
		if !IsInvalid(err) || !strings.Contains(err.Error(), "limit of 100") {
			t.Errorf("got %v", err)
		}
	})
}
