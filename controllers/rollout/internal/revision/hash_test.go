package revision

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// These are stored formats, shared with Argo Rollouts.
func TestHashes(t *testing.T) {
	template := parse[corev1.PodTemplateSpec](t,
		`{metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: "web:1"}]}}`)
	for collisions, want := range map[*int32]Hashes{
		nil:           {Label: "7b5666598f", legacy: "867ff4dc4f", Fingerprint: "7b5666598f"},
		new(int32(1)): {Label: "55856b4cd4", legacy: "77b7bf89b8", Fingerprint: "7b5666598f"},
	} {
		got := Hash(&template, collisions)
		if got.Template = ""; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for steps, want := range map[string]string{`null`: "5ffbfbbd64", `[{setWeight: 20}, {pause: {}}, {pause: {duration: 1h}}]`: "555f5bb466"} {
		if got := StepHash(parse[[]v1alpha1.CanaryStep](t, steps)); got != want {
			t.Errorf("%s: got %s, want %s", steps, got, want)
		}
	}
}
