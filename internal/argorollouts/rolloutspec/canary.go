package rolloutspec

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func (c *checker) canary(s *v1alpha1.CanaryStrategy, path *field.Path) {
	noSurge, noneUnavailable := c.amount(s.MaxSurge, path.Child("maxSurge")), c.amount(s.MaxUnavailable, path.Child("maxUnavailable"))
	c.forbid(noSurge && noneUnavailable, path.Child("maxSurge"), "maxSurge and maxUnavailable cannot both be zero")
	c.natural(s.MinPodsPerReplicaSet, path.Child("minPodsPerReplicaSet"))
	c.natural(s.ScaleDownDelaySeconds, path.Child("scaleDownDelaySeconds"))
	c.natural(s.AbortScaleDownDelaySeconds, path.Child("abortScaleDownDelaySeconds"))
	c.antiAffinity(s.AntiAffinity, path.Child("antiAffinity"))
	c.metadata(s.CanaryMetadata, path.Child("canaryMetadata"))
	c.metadata(s.StableMetadata, path.Child("stableMetadata"))
	c.threshold(s.ReplicaProgressThreshold, path.Child("replicaProgressThreshold"))

	unrouted := s.TrafficRouting == nil
	c.forbid(unrouted && s.ScaleDownDelaySeconds != nil, path.Child("scaleDownDelaySeconds"), "it needs trafficRouting")
	c.forbid(unrouted && s.DynamicStableScale, path.Child("dynamicStableScale"), "it needs trafficRouting")
	c.forbid(s.DynamicStableScale && s.ScaleDownDelaySeconds != nil, path.Child("dynamicStableScale"), "it cannot be used with scaleDownDelaySeconds")
	c.forbid(s.PingPong != nil && (s.PingPong.PingService == "" || s.PingPong.PongService == ""), path.Child("pingPong"), "it needs both Services")
	for i := range s.Steps {
		c.step(s, &s.Steps[i], path.Child("steps").Index(i))
	}
}

func (c *checker) threshold(t *v1alpha1.ReplicaProgressThreshold, path *field.Path) {
	switch {
	case t == nil:
	case t.Type == v1alpha1.ProgressTypePercentage:
		c.within(&t.Value, 0, 100, path.Child("value"))
	case t.Type == v1alpha1.ProgressTypePods:
		c.natural(&t.Value, path.Child("value"))
	default:
		c.invalid(path.Child("type"), t.Type, "must be Percent or Pods")
	}
}

func (c *checker) step(s *v1alpha1.CanaryStrategy, step *v1alpha1.CanaryStep, path *field.Path) {
	c.forbid(step.Plugin != nil, path.Child("plugin"), "step plugins are not supported")
	c.forbid(*step == v1alpha1.CanaryStep{}, path, "a step must do something")
	c.forbid(count(step.SetWeight != nil, step.Pause != nil, step.Analysis != nil, step.Experiment != nil) > 1,
		path, "set only one of setWeight, pause, analysis and experiment")

	full := int32(100)
	if s.TrafficRouting != nil {
		full = ptr.Deref(s.TrafficRouting.MaxTrafficWeight, full)
	}
	c.within(step.SetWeight, 0, full, path.Child("setWeight"))
	if step.Pause != nil {
		if length, err := step.Pause.Length(); err != nil || length < 0 {
			c.invalid(path.Child("pause", "duration"), step.Pause.Duration.String(), "must be a number of seconds or a duration such as 90s or 1h")
		}
	}
	if scale, path := step.SetCanaryScale, path.Child("setCanaryScale"); scale != nil {
		c.forbid(s.TrafficRouting == nil, path, "it needs trafficRouting")
		c.natural(scale.Replicas, path.Child("replicas"))
		c.natural(scale.Weight, path.Child("weight"))
	}
	if step.Experiment != nil {
		c.experiment(step.Experiment, path.Child("experiment"))
	}
}

func (c *checker) experiment(step *v1alpha1.RolloutExperimentStep, path *field.Path) {
	c.forbid(len(step.Templates) == 0, path.Child("templates"), "an experiment needs at least one")
	if _, err := step.Duration.Duration(); step.Duration != "" && err != nil {
		c.invalid(path.Child("duration"), step.Duration, "must be a duration such as 90s or 1h")
	}
	for i, template := range step.Templates {
		if ref := template.SpecRef; ref != v1alpha1.CanarySpecRef && ref != v1alpha1.StableSpecRef {
			c.invalid(path.Child("templates").Index(i).Child("specRef"), ref, "must be canary or stable")
		}
	}
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
