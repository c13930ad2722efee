// Package rolloutspec finds the faults in a Rollout's spec that its CRD lets through, and does no I/O. The pod template is left
// to the API server, which checks it when its ReplicaSet is created.
package rolloutspec

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

type checker struct {
	spec *v1alpha1.RolloutSpec
	errs field.ErrorList
}

func checkRollout(ro *v1alpha1.Rollout) field.ErrorList {
	c, path := &checker{spec: &ro.Spec}, field.NewPath("spec")
	c.natural(c.spec.Replicas, path.Child("replicas"))
	c.natural(&c.spec.MinReadySeconds, path.Child("minReadySeconds"))
	c.natural(c.spec.RevisionHistoryLimit, path.Child("revisionHistoryLimit"))
	if deadline := ptr.Deref(c.spec.ProgressDeadlineSeconds, 600); deadline <= c.spec.MinReadySeconds {
		c.invalid(path.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds")
	}
	c.selector(path)

	switch strategy, path := c.spec.Strategy, path.Child("strategy"); {
	case strategy.Canary == nil && strategy.BlueGreen == nil:
		c.errs = append(c.errs, field.Required(path, "set canary or blueGreen"))
	case strategy.Canary != nil && strategy.BlueGreen != nil:
		c.forbid(true, path, "set only one of canary and blueGreen")
	case strategy.Canary != nil:
		c.canary(strategy.Canary, path.Child("canary"))
	default:
		c.blueGreen(strategy.BlueGreen, path.Child("blueGreen"))
	}
	c.distinctServices(ro)
	return append(c.errs, traffic.Validate(ro)...)
}

func (c *checker) selector(spec *field.Path) {
	selector, err := metav1.LabelSelectorAsSelector(c.spec.Selector)
	switch {
	case err != nil:
		c.invalid(spec.Child("selector"), field.OmitValueType{}, err.Error())
	case c.spec.Selector == nil || selector.Empty():
		c.errs = append(c.errs, field.Required(spec.Child("selector"), "it must name the labels of the Rollout's pods"))
	case !selector.Matches(labels.Set(c.spec.Template.Labels)):
		c.invalid(spec.Child("template", "metadata", "labels"), c.spec.Template.Labels, "`selector` does not match template `labels`")
	}
}

func (c *checker) blueGreen(s *v1alpha1.BlueGreenStrategy, path *field.Path) {
	if s.ActiveService == "" {
		c.errs = append(c.errs, field.Required(path.Child("activeService"), ""))
	}
	c.natural(s.PreviewReplicaCount, path.Child("previewReplicaCount"))
	c.natural(&s.AutoPromotionSeconds, path.Child("autoPromotionSeconds"))
	c.natural(s.ScaleDownDelaySeconds, path.Child("scaleDownDelaySeconds"))
	c.natural(s.AbortScaleDownDelaySeconds, path.Child("abortScaleDownDelaySeconds"))
	if limit := s.ScaleDownDelayRevisionLimit; limit != nil && *limit > ptr.Deref(c.spec.RevisionHistoryLimit, 10) {
		c.invalid(path.Child("scaleDownDelayRevisionLimit"), *limit, "must not be greater than revisionHistoryLimit")
	}
	c.amount(s.MaxUnavailable, path.Child("maxUnavailable"))
	c.antiAffinity(s.AntiAffinity, path.Child("antiAffinity"))
	c.metadata(s.ActiveMetadata, path.Child("activeMetadata"))
	c.metadata(s.PreviewMetadata, path.Child("previewMetadata"))
}

func (c *checker) antiAffinity(rule *v1alpha1.AntiAffinity, path *field.Path) {
	switch {
	case rule == nil:
	case (rule.Preferred == nil) == (rule.Required == nil):
		c.forbid(true, path, "set exactly one of its two rules")
	case rule.Preferred != nil:
		c.within(&rule.Preferred.Weight, 1, 100, path.Child("preferredDuringSchedulingIgnoredDuringExecution", "weight"))
	}
}

// metadata keeps a role's labels off the selector, as taking them away again would orphan the pods.
func (c *checker) metadata(m *v1alpha1.PodTemplateMetadata, path *field.Path) {
	if m == nil || c.spec.Selector == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		_, selected := c.spec.Selector.MatchLabels[key]
		c.forbid(selected || key == v1alpha1.LabelPodTemplateHash, path.Child("labels").Key(key), "the selector uses this label")
	}
}

// amount checks a number of pods or a percentage, and reports whether it is zero.
func (c *checker) amount(value *intstr.IntOrString, path *field.Path) (zero bool) {
	if value == nil {
		return false
	}
	digits, percent := strings.CutSuffix(value.String(), "%")
	n, err := strconv.ParseUint(digits, 10, 24)
	if err != nil || percent != (value.Type == intstr.String) {
		c.invalid(path, value.String(), "must be a number of pods or a percentage such as 25%")
	}
	return err == nil && n == 0
}

func (c *checker) natural(n *int32, path *field.Path) {
	if n != nil && *n < 0 {
		c.invalid(path, *n, "must not be negative")
	}
}

func (c *checker) within(n *int32, low, high int32, path *field.Path) {
	if n != nil && (*n < low || *n > high) {
		c.invalid(path, *n, "must be between "+strconv.Itoa(int(low))+" and "+strconv.Itoa(int(high)))
	}
}

func (c *checker) invalid(path *field.Path, value any, detail string) {
	c.errs = append(c.errs, field.Invalid(path, value, detail))
}

func (c *checker) forbid(set bool, path *field.Path, detail string) {
	if set {
		c.errs = append(c.errs, field.Forbidden(path, detail))
	}
}

func (c *checker) distinctServices(ro *v1alpha1.Rollout) {
	seen := map[string]bool{}
	for _, ref := range Services(ro) {
		if seen[ref.Name] {
			c.invalid(ref.Path, ref.Name, "each role needs a Service of its own")
		}
		seen[ref.Name] = true
	}
}

// CheckService checks that a Service can lead to the Rollout's pods.
func CheckService(template *corev1.PodTemplateSpec, ref ServiceRef, service *corev1.Service) *field.Error {
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		if value, ok := template.Labels[key]; key != v1alpha1.LabelPodTemplateHash && (!ok || value != service.Spec.Selector[key]) {
			return field.Invalid(ref.Path, ref.Name, "the Service selects by the label "+strconv.Quote(key)+", which the pod template does not match")
		}
	}
	return nil
}
