package rolloutspec

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// ServiceRef is a Service that a Rollout names, and where.
type ServiceRef struct {
	Name string
	Path *field.Path
}

// Services lists the Services whose selectors the strategy sets.
func Services(ro *v1alpha1.Rollout) (refs []ServiceRef) {
	add := func(name string, path ...string) {
		if name != "" {
			refs = append(refs, ServiceRef{name, field.NewPath("spec").Child("strategy", path...)})
		}
	}
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		add(s.ActiveService, "blueGreen", "activeService")
		add(s.PreviewService, "blueGreen", "previewService")
	}
	if s := ro.Spec.Strategy.Canary; s != nil {
		add(s.StableService, "canary", "stableService")
		add(s.CanaryService, "canary", "canaryService")
		if s.PingPong != nil {
			add(s.PingPong.PingService, "canary", "pingPong", "pingService")
			add(s.PingPong.PongService, "canary", "pingPong", "pongService")
		}
	}
	return refs
}

// NamesService reports whether the strategy sets a Service's selector.
func NamesService(ro *v1alpha1.Rollout, name string) bool {
	return slices.ContainsFunc(Services(ro), func(ref ServiceRef) bool { return ref.Name == name })
}
