package deployconfig

import (
	"maps"
	"slices"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

const (
	// maxSeconds is the longest deadline that a pod can have.
	maxSeconds = 1<<31 - 1
	// maxProblems keeps a condition's message readable.
	maxProblems = 10
)

// Problems describes what is wrong with a defaulted config, field by field, or returns "". The details of the pod
// template are left to the API server, which checks them when a ReplicationController is created.
func Problems(dc *dcv1.DeploymentConfig) string {
	problems := dc.Spec.Unreadable
	if len(problems) == 0 {
		for _, err := range validate(dc) {
			problems = append(problems, err.Error())
		}
	}
	return strings.Join(problems[:min(len(problems), maxProblems)], "; ")
}

func validate(dc *dcv1.DeploymentConfig) field.ErrorList {
	spec, path := dc.Spec, field.NewPath("spec")
	if spec.Template == nil {
		return field.ErrorList{field.Required(path.Child("template"), "")}
	}
	errs := slices.Concat(
		apivalidation.ValidateNonnegativeField(int64(spec.Replicas), path.Child("replicas")),
		apivalidation.ValidateNonnegativeField(int64(spec.MinReadySeconds), path.Child("minReadySeconds")),
		apivalidation.ValidateNonnegativeField(int64(*spec.RevisionHistoryLimit), path.Child("revisionHistoryLimit")),
		metavalidation.ValidateLabels(spec.Selector, path.Child("selector")),
		validateTriggers(dc, path.Child("triggers")),
		validateStrategy(dc, path.Child("strategy")),
	)
	if len(dc.Name) > MaxConfigName {
		errs = append(errs, field.TooLong(field.NewPath("metadata", "name"), dc.Name, MaxConfigName))
	}
	if len(spec.Template.Spec.Containers) == 0 {
		errs = append(errs, field.Required(path.Child("template", "spec", "containers"), ""))
	}
	switch {
	case len(spec.Selector) == 0:
		errs = append(errs, field.Required(path.Child("selector"), "give a selector, or labels in the template"))
	case !labels.SelectorFromValidatedSet(spec.Selector).Matches(labels.Set(spec.Template.Labels)):
		errs = append(errs, field.Invalid(path.Child("selector"), labels.Set(spec.Selector).String(), "does not match spec.template.metadata.labels"))
	}
	return errs
}

func validateTriggers(dc *dcv1.DeploymentConfig, path *field.Path) (errs field.ErrorList) {
	for i, trigger := range dc.Spec.Triggers {
		params, at := trigger.ImageChangeParams, path.Index(i).Child("imageChangeParams")
		switch {
		case trigger.Type == openshift.DeploymentTriggerOnConfigChange, trigger.Type == "Manual": // old manifests name what is always possible
		case trigger.Type != openshift.DeploymentTriggerOnImageChange:
			errs = append(errs, field.NotSupported(path.Index(i).Child("type"), trigger.Type, []string{"ConfigChange", "ImageChange"}))
		case params == nil:
			errs = append(errs, field.Required(at, ""))
		default:
			if len(params.ContainerNames) == 0 {
				errs = append(errs, field.Required(at.Child("containerNames"), ""))
			}
			if _, err := imagetag.Parse(params.From, dc.Namespace); err != nil {
				errs = append(errs, field.Invalid(at.Child("from"), field.OmitValueType{}, err.Error()))
			}
		}
	}
	return errs
}

func validateStrategy(dc *dcv1.DeploymentConfig, path *field.Path) field.ErrorList {
	s := dc.Spec.Strategy
	errs := slices.Concat(
		validateSeconds(*s.ActiveDeadlineSeconds, path.Child("activeDeadlineSeconds")),
		metavalidation.ValidateLabels(s.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(s.Annotations, path.Child("annotations")),
	)
	if (s.CustomParams != nil || s.Type == openshift.DeploymentStrategyTypeCustom) && (s.CustomParams == nil || s.CustomParams.Image == "") {
		errs = append(errs, field.Required(path.Child("customParams", "image"), "OpenShift's own deployer image is not available here"))
	}
	switch s.Type {
	case openshift.DeploymentStrategyTypeRolling:
		path = path.Child("rollingParams")
		errs = slices.Concat(errs, validateRolling(s.RollingParams, path), validateTimeout(dc, *s.RollingParams.TimeoutSeconds, path))
	case openshift.DeploymentStrategyTypeRecreate:
		path = path.Child("recreateParams")
		errs = append(errs, validateTimeout(dc, *s.RecreateParams.TimeoutSeconds, path)...)
	case openshift.DeploymentStrategyTypeCustom:
	default:
		errs = append(errs, field.NotSupported(path.Child("type"), s.Type, []string{"Rolling", "Recreate", "Custom"}))
	}
	hooks := Hooks(s)
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		errs = append(errs, validateHook(dc, hooks[name], path.Child(name))...)
	}
	return errs
}

func validateSeconds(seconds int64, path *field.Path) field.ErrorList {
	if seconds <= 0 || seconds > maxSeconds {
		return field.ErrorList{field.Invalid(path, seconds, "must be from 1 to 2147483647")}
	}
	return nil
}

func validateTimeout(dc *dcv1.DeploymentConfig, timeout int64, params *field.Path) field.ErrorList {
	path := params.Child("timeoutSeconds")
	switch {
	case timeout >= *dc.Spec.Strategy.ActiveDeadlineSeconds:
		return field.ErrorList{field.Invalid(path, timeout, "must be less than spec.strategy.activeDeadlineSeconds")}
	case timeout <= int64(dc.Spec.MinReadySeconds):
		return field.ErrorList{field.Invalid(path, timeout, "must be greater than spec.minReadySeconds")}
	}
	return nil
}

func validateRolling(p *openshift.RollingDeploymentStrategyParams, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateSeconds(*p.UpdatePeriodSeconds, path.Child("updatePeriodSeconds")),
		validateSeconds(*p.IntervalSeconds, path.Child("intervalSeconds")),
	)
	check := func(bound *intstr.IntOrString, name string) int {
		value, err := intstr.GetScaledValueFromIntOrPercent(bound, 100, true)
		if err != nil || value < 0 || value > maxSeconds {
			errs = append(errs, field.Invalid(path.Child(name), bound.String(), "must be a number of pods or a percentage"))
		}
		return value
	}
	check(p.MaxSurge, "maxSurge")
	if check(p.MaxUnavailable, "maxUnavailable") > 100 && p.MaxUnavailable.Type == intstr.String {
		errs = append(errs, field.Invalid(path.Child("maxUnavailable"), p.MaxUnavailable.String(), "must not be over 100%"))
	}
	if isZero(p.MaxSurge) && isZero(p.MaxUnavailable) {
		errs = append(errs, field.Invalid(path.Child("maxUnavailable"), p.MaxUnavailable.String(), "must not be 0 when maxSurge is 0"))
	}
	return errs
}

func validateHook(dc *dcv1.DeploymentConfig, hook *openshift.LifecycleHook, path *field.Path) (errs field.ErrorList) {
	if policies := []string{"Abort", "Retry", "Ignore"}; !slices.Contains(policies, string(hook.FailurePolicy)) {
		errs = append(errs, field.NotSupported(path.Child("failurePolicy"), hook.FailurePolicy, policies))
	}
	if (hook.ExecNewPod == nil) == (len(hook.TagImages) == 0) {
		errs = append(errs, field.Invalid(path, field.OmitValueType{}, "must have either execNewPod or tagImages"))
	}
	if exec := hook.ExecNewPod; exec != nil {
		if len(exec.Command) == 0 {
			errs = append(errs, field.Required(path.Child("execNewPod", "command"), ""))
		}
		errs = append(errs, validateContainerName(dc.Spec.Template, exec.ContainerName, path.Child("execNewPod"))...)
	}
	for i, tag := range hook.TagImages {
		at := path.Child("tagImages").Index(i)
		errs = append(errs, validateContainerName(dc.Spec.Template, tag.ContainerName, at)...)
		if _, err := Destination(tag, dc.Namespace); err != nil {
			errs = append(errs, field.Invalid(at.Child("to"), field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

func validateContainerName(template *corev1.PodTemplateSpec, name string, path *field.Path) field.ErrorList {
	if Container(template, name) == nil {
		return field.ErrorList{field.Invalid(path.Child("containerName"), name, "must name a container of the template")}
	}
	return nil
}

// Destination returns the tag that a tagImages hook moves. Unlike a trigger's, its name may leave out ":latest".
func Destination(hook openshift.TagImageHook, namespace string) (imagetag.Ref, error) {
	if !strings.Contains(hook.To.Name, ":") {
		hook.To.Name += ":latest"
	}
	return imagetag.Parse(hook.To, namespace)
}
