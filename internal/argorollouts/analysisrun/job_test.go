package analysisrun

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func TestAJobRefersToItsSecrets(t *testing.T) {
	const ref = `{name: FLOTILLA_SECRET_1, valueFrom: {secretKeyRef: {name: api, key: token}}}`
	metrics := func(pod string) ([]Metric, error) {
		return Metrics(new(parse[v1alpha1.AnalysisRunSpec](t, `{metrics: [{name: m, provider: {job: {spec: {template: {spec: `+pod+`}}}}}], args: [
			{name: user, valueFrom: {secretKeyRef: {name: api, key: user}}}, {name: token, valueFrom: {secretKeyRef: {name: api, key: token}}},
			{name: host, value: shop}]}`)))
	}
	for container, want := range map[string]string{
		`args: ['{{args.host}} $1 $(']`:                            `args: ['shop $1 $(']`,
		`command: [check, '{{args.token}}@{{args.host}}']`:         `command: [check, '$(FLOTILLA_SECRET_1)@shop'], env: [REF]`,
		`env: [{name: AUTH, value: 'Bearer {{ args.token }}'}]`:    `env: [REF, {name: AUTH, value: 'Bearer $(FLOTILLA_SECRET_1)'}]`,
		`args: ['$(HOME) $$ {{args.token}}', '${{args.token}}']`:   `args: ['$(HOME) $$ $(FLOTILLA_SECRET_1)', '$$$(FLOTILLA_SECRET_1)'], env: [REF]`,
		`args: ['code=$(curl -u {{args.token}} $URL/$$) $(HOME)']`: `args: ['code=$$(curl -u $(FLOTILLA_SECRET_1) $$URL/$$$$) $(HOME)'], env: [REF]`,
	} {
		for _, list := range []string{"containers", "initContainers"} {
			got, err := metrics(`{` + list + `: [{` + container + `}]}`)
			if err != nil {
				t.Fatal(err)
			}
			job := parse[v1alpha1.JobMetric](t, `{spec: {template: {spec: {`+list+`: [{`+strings.ReplaceAll(want, "REF", ref)+`}]}}}}`)
			if !equality.Semantic.DeepEqual(got[0].Spec.Provider.Job, &job) {
				t.Errorf("%s: %+v", container, got[0].Spec.Provider.Job.Spec.Template.Spec)
			}
		}
	}
	for _, pod := range []string{
		`{containers: [{image: '{{args.token}}', args: ['{{args.token}}']}]}`,
		`{containers: [{livenessProbe: {exec: {command: ['{{args.token}}']}}}]}`,
		`{nodeSelector: {'{{args.token}}': x}}`,
	} {
		if _, err := metrics(pod); !IsInvalid(err) || !strings.Contains(fmt.Sprint(err), "key 'token' of Secret 'api'") {
			t.Errorf("%s: %v", pod, err)
		}
	}
}
