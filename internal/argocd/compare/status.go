package compare

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

type assess = func(*unstructured.Unstructured) (v1alpha1.HealthStatus, bool)

// Resources returns a comparison as status.resources.
func (s *Subject) Resources(c *Comparison, assess assess) (resources []v1alpha1.ResourceStatus) {
	for _, item := range c.Items {
		if (!item.Hook || item.Live != nil) && !item.Disowned() {
			resources = append(resources, s.resource(item, assess))
		}
	}
	return append(resources, c.Unread...)
}

func (s *Subject) resource(item Item, assess assess) v1alpha1.ResourceStatus {
	r := v1alpha1.ResourceStatus{
		Group: item.Group, Version: item.Version, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name,
		Status: item.Status(), Hook: item.Hook, RequiresPruning: item.Surplus(), SyncWave: int64(argocd.Wave(item.Object())),
		Health: item.Health(assess),
	}
	options := s.SyncOptions().For(item.Object())
	r.RequiresDeletionConfirmation = options.Value("Delete") == "confirm" || options.Value("Prune") == "confirm"
	return r
}

// Health is nil for a kind that has no rule.
func (i Item) Health(assess assess) *v1alpha1.HealthStatus {
	if i.Live == nil && i.Doubt != nil {
		return &v1alpha1.HealthStatus{Status: v1alpha1.HealthUnknown}
	}
	if i.Live == nil {
		return &v1alpha1.HealthStatus{Status: v1alpha1.HealthMissing}
	}
	if result, ok := assess(i.Live); ok {
		return &result
	}
	return nil
}

// Health is the worst health among resources. Absent objects count only if none exists.
func (s *Subject) Health(c *Comparison, resources []v1alpha1.ResourceStatus) v1alpha1.HealthStatusCode {
	app := s.App
	skipped := map[apply.Key]bool{{Group: v1alpha1.GroupVersion.Group, Kind: "Application", Namespace: app.Namespace, Name: app.Name}: true}
	for _, item := range c.Items {
		if apply.Annotation(cmp.Or(item.Live, item.Desired), v1alpha1.AnnotationIgnoreHealthCheck) == "true" {
			skipped[item.Key] = true
		}
	}
	worst, missing, present := v1alpha1.HealthHealthy, false, false
	for _, r := range resources {
		absent := r.Health != nil && r.Health.Status == v1alpha1.HealthMissing && r.Health.Message == ""
		present = present || (!absent && !r.Hook)
		switch {
		case r.Hook || r.Health == nil || skipped[KeyOf(r)]:
		case absent:
			missing = true
		default:
			worst = worse(worst, r.Health.Status)
		}
	}
	if missing && !present {
		return v1alpha1.HealthMissing
	}
	return worst
}

func worse(a, b v1alpha1.HealthStatusCode) v1alpha1.HealthStatusCode {
	bestToWorst := []v1alpha1.HealthStatusCode{
		v1alpha1.HealthHealthy, v1alpha1.HealthSuspended, v1alpha1.HealthProgressing, v1alpha1.HealthMissing, v1alpha1.HealthDegraded, v1alpha1.HealthUnknown,
	}
	if slices.Index(bestToWorst, b) > slices.Index(bestToWorst, a) {
		return b
	}
	return a
}

// KeyOf returns the object that an entry of status.resources is about.
func KeyOf(r v1alpha1.ResourceStatus) apply.Key {
	return apply.Key{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}
