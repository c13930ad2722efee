package analysisrun

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// ProgressDeadline is how long an Experiment's template may go without progress.
func ProgressDeadline(spec *v1alpha1.ExperimentSpec) time.Duration {
	return time.Duration(ptr.Deref(spec.ProgressDeadlineSeconds, 600)) * time.Second
}

// ScaleDownDelay is how long pods outlive the Experiment, so that routers can let go of them.
func ScaleDownDelay(spec *v1alpha1.ExperimentSpec) time.Duration {
	return time.Duration(ptr.Deref(spec.ScaleDownDelaySeconds, 30)) * time.Second
}

// ValidateExperiment returns all that is wrong with an Experiment itself. The API server checks its pods.
func ValidateExperiment(experiment *v1alpha1.Experiment) error {
	var errs field.ErrorList
	check := func(ok bool, path *field.Path, value any, rule string) {
		if !ok {
			errs = append(errs, field.Invalid(path, value, rule))
		}
	}
	checkName := func(seen sets.Set[string], path *field.Path, name string) {
		check(!seen.Has(name), path, name, "is repeated")
		check(len(validation.IsDNS1123Subdomain(experiment.Name+"-"+name)) == 0, path, name, "must be fit to end an object's name")
		seen.Insert(name)
	}
	spec, root := &experiment.Spec, field.NewPath("spec")
	duration, err := spec.Duration.Duration()
	check(spec.Duration == "" || err == nil && duration >= 0, root.Child("duration"), spec.Duration, "is not a duration such as 30s or 5m")
	check(ProgressDeadline(spec) > 0, root.Child("progressDeadlineSeconds"), spec.ProgressDeadlineSeconds, "must be positive")
	check(ScaleDownDelay(spec) >= 0, root.Child("scaleDownDelaySeconds"), spec.ScaleDownDelaySeconds, "must not be negative")
	if len(spec.Templates) == 0 {
		errs = append(errs, field.Required(root.Child("templates"), ""))
	}

	templates, analyses := sets.New[string](), sets.New[string]()
	for i, template := range spec.Templates {
		path := root.Child("templates").Index(i)
		checkName(templates, path.Child("name"), template.Name)
		check(ptr.Deref(template.Replicas, 1) >= 0, path.Child("replicas"), template.Replicas, "must not be negative")
		check(time.Duration(template.MinReadySeconds)*time.Second <= ProgressDeadline(spec), path.Child("minReadySeconds"), template.MinReadySeconds,
			"must not be longer than progressDeadlineSeconds")
		switch selector, err := metav1.LabelSelectorAsSelector(template.Selector); {
		case err != nil:
			check(false, path.Child("selector"), field.OmitValueType{}, err.Error())
		case template.Selector == nil || selector.Empty():
			errs = append(errs, field.Required(path.Child("selector"), "an empty one would select all pods"))
		default:
			check(selector.Matches(labels.Set(template.Template.Labels)), path.Child("selector"), selector.String(), "does not match the template's labels")
		}
	}
	for i, analysis := range spec.Analyses {
		checkName(analyses, root.Child("analyses").Index(i).Child("name"), analysis.Name)
	}
	return errs.ToAggregate()
}
