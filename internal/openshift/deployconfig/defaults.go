// Package deployconfig gives a DeploymentConfig's defaults and finds its mistakes, as OpenShift's API server does, and reads
// the ReplicationControllers that are its versions.
package deployconfig

import (
	"cmp"
	"maps"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
)

// Defaulted returns a copy with every default in place. Only the parameters of the chosen strategy are kept.
func Defaulted(dc *dcv1.DeploymentConfig) *dcv1.DeploymentConfig {
	dc = dc.DeepCopy()
	spec := &dc.Spec
	if spec.Triggers == nil {
		spec.Triggers = []openshift.DeploymentTriggerPolicy{{Type: openshift.DeploymentTriggerOnConfigChange}}
	}
	spec.RevisionHistoryLimit = cmp.Or(spec.RevisionHistoryLimit, new(int32(10)))
	defaultStrategy(&spec.Strategy)
	if spec.Template == nil {
		return dc
	}
	if len(spec.Selector) == 0 {
		spec.Selector = maps.Clone(spec.Template.Labels)
	}
	if containers := spec.Template.Spec.Containers; len(containers) == 1 {
		for _, hook := range Hooks(spec.Strategy) {
			defaultContainer(hook, containers[0].Name)
		}
	}
	return dc
}

func defaultStrategy(s *openshift.DeploymentStrategy) {
	s.Type = cmp.Or(s.Type, openshift.DeploymentStrategyTypeRolling)
	s.ActiveDeadlineSeconds = cmp.Or(s.ActiveDeadlineSeconds, new(int64(21600)))
	if p := s.CustomParams; p != nil && p.Image == "" && len(p.Command) == 0 && len(p.Environment) == 0 {
		s.CustomParams = nil
	}
	rolling, recreate := s.RollingParams, s.RecreateParams
	s.RollingParams, s.RecreateParams = nil, nil
	switch s.Type {
	case openshift.DeploymentStrategyTypeRolling:
		s.RollingParams = cmp.Or(rolling, &openshift.RollingDeploymentStrategyParams{})
		defaultRolling(s.RollingParams)
	case openshift.DeploymentStrategyTypeRecreate:
		s.RecreateParams = cmp.Or(recreate, &openshift.RecreateDeploymentStrategyParams{})
		s.RecreateParams.TimeoutSeconds = cmp.Or(s.RecreateParams.TimeoutSeconds, new(int64(600)))
	}
}

func defaultRolling(p *openshift.RollingDeploymentStrategyParams) {
	p.TimeoutSeconds = cmp.Or(p.TimeoutSeconds, new(int64(600)))
	p.IntervalSeconds = cmp.Or(p.IntervalSeconds, new(int64(1)))
	p.UpdatePeriodSeconds = cmp.Or(p.UpdatePeriodSeconds, new(int64(1)))
	p.MaxSurge, p.MaxUnavailable = cmp.Or(p.MaxSurge, counterpart(p.MaxUnavailable)), cmp.Or(p.MaxUnavailable, counterpart(p.MaxSurge))
}

// counterpart is the default of one rolling bound, given the other.
func counterpart(other *intstr.IntOrString) *intstr.IntOrString {
	if other == nil || isZero(other) {
		return new(intstr.FromString("25%"))
	}
	return new(intstr.FromInt32(0))
}

func isZero(bound *intstr.IntOrString) bool {
	value, err := intstr.GetScaledValueFromIntOrPercent(bound, 100, true)
	return err == nil && value == 0
}

func defaultContainer(hook *openshift.LifecycleHook, name string) {
	if exec := hook.ExecNewPod; exec != nil {
		exec.ContainerName = cmp.Or(exec.ContainerName, name)
	}
	for i := range hook.TagImages {
		hook.TagImages[i].ContainerName = cmp.Or(hook.TagImages[i].ContainerName, name)
	}
}

// Hooks returns the hooks of a defaulted strategy by their field names: pre, mid and post.
func Hooks(s openshift.DeploymentStrategy) map[string]*openshift.LifecycleHook {
	var hooks map[string]*openshift.LifecycleHook
	if p := s.RollingParams; p != nil {
		hooks = map[string]*openshift.LifecycleHook{"pre": p.Pre, "post": p.Post}
	} else if p := s.RecreateParams; p != nil {
		hooks = map[string]*openshift.LifecycleHook{"pre": p.Pre, "mid": p.Mid, "post": p.Post}
	}
	maps.DeleteFunc(hooks, func(_ string, hook *openshift.LifecycleHook) bool { return hook == nil })
	return hooks
}

// Bounds returns by how many pods a rolling update of a valid config may exceed, and fall short of, the desired number.
func Bounds(p *openshift.RollingDeploymentStrategyParams, desired int32) (surge, unavailable int32) {
	up, _ := intstr.GetScaledValueFromIntOrPercent(p.MaxSurge, int(desired), true)
	down, _ := intstr.GetScaledValueFromIntOrPercent(p.MaxUnavailable, int(desired), false)
	if up == 0 && down == 0 {
		down = 1
	}
	return int32(min(up, int(desired))), int32(min(down, int(desired)))
}

// Container returns the regular container of that name, or nil.
func Container(template *corev1.PodTemplateSpec, name string) *corev1.Container {
	for i := range template.Spec.Containers {
		if template.Spec.Containers[i].Name == name {
			return &template.Spec.Containers[i]
		}
	}
	return nil
}

// ImageTriggers returns the parameters of the ImageChange triggers, in order.
func ImageTriggers(dc *dcv1.DeploymentConfig) []*openshift.DeploymentTriggerImageChangeParams {
	var params []*openshift.DeploymentTriggerImageChangeParams
	for _, trigger := range dc.Spec.Triggers {
		if trigger.Type == openshift.DeploymentTriggerOnImageChange && trigger.ImageChangeParams != nil {
			params = append(params, trigger.ImageChangeParams)
		}
	}
	return params
}
