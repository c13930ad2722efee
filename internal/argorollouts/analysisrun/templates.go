// Package analysisrun builds and checks AnalysisRuns and Experiments, for the controllers that make them and those that run them.
// It does no I/O of its own.
package analysisrun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// invalidError is a fault in the user's objects, which no retry cures.
type invalidError struct{ error }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// IsInvalid tells an error in the templates or arguments from one in reading them.
func IsInvalid(err error) bool {
	_, ok := errors.AsType[invalidError](err)
	return ok
}

// Templates finds templates of both scopes. Its functions return NotFound for a missing one.
type Templates struct {
	Namespaced func(context.Context, client.ObjectKey) (*v1alpha1.AnalysisTemplate, error)
	Cluster    func(context.Context, client.ObjectKey) (*v1alpha1.ClusterAnalysisTemplate, error)
}

// A TemplateSet holds templates that have been read. The key of a ClusterAnalysisTemplate has no namespace.
type TemplateSet map[client.ObjectKey]*v1alpha1.AnalysisTemplateSpec

// Spec reads the templates for [TemplateSet.Spec].
func (t Templates) Spec(ctx context.Context, namespace string, req Request) (v1alpha1.AnalysisRunSpec, error) {
	set := TemplateSet{}
	if err := t.read(ctx, namespace, req.Templates, set); err != nil {
		return v1alpha1.AnalysisRunSpec{}, err
	}
	return set.Spec(namespace, req)
}

// read adds templates, and those that they include, to a set.
func (t Templates) read(ctx context.Context, namespace string, refs []v1alpha1.AnalysisTemplateRef, set TemplateSet) error {
	for _, ref := range refs {
		key, kind := templateKey(namespace, ref)
		if set[key] != nil {
			continue
		}
		spec, err := t.get(ctx, key)
		if apierrors.IsNotFound(err) {
			return invalid("%s '%s' not found", kind, key.Name)
		}
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // the schema admits numbers that our types cannot hold
			return invalid("%s '%s': %w", kind, key.Name, err)
		}
		if err != nil {
			return fmt.Errorf("reading %s %s: %w", kind, key.Name, err)
		}
		set[key] = spec
		if err := t.read(ctx, namespace, spec.Templates, set); err != nil {
			return err
		}
	}
	return nil
}

func (t Templates) get(ctx context.Context, key client.ObjectKey) (*v1alpha1.AnalysisTemplateSpec, error) {
	if key.Namespace == "" {
		found, err := t.Cluster(ctx, key)
		return &cmp.Or(found, &v1alpha1.ClusterAnalysisTemplate{}).Spec, err
	}
	found, err := t.Namespaced(ctx, key)
	return &cmp.Or(found, &v1alpha1.AnalysisTemplate{}).Spec, err
}

func templateKey(namespace string, ref v1alpha1.AnalysisTemplateRef) (key client.ObjectKey, kind string) {
	if ptr.Deref(ref.ClusterScope, false) {
		return client.ObjectKey{Name: ref.TemplateName}, "ClusterAnalysisTemplate"
	}
	return client.ObjectKey{Namespace: namespace, Name: ref.TemplateName}, "AnalysisTemplate"
}

// Request is what a Rollout or an Experiment asks to have measured.
type Request struct {
	Templates            []v1alpha1.AnalysisTemplateRef
	Args                 []v1alpha1.Argument
	DryRun               []v1alpha1.DryRun
	MeasurementRetention []v1alpha1.MeasurementRetention
	// MustEnd is set where something waits for the run's verdict, and would never terminate it.
	MustEnd bool
}

// Spec merges the requested templates, and those that they include, into the spec of a run that is known to be valid.
func (s TemplateSet) Spec(namespace string, req Request) (v1alpha1.AnalysisRunSpec, error) {
	spec := v1alpha1.AnalysisRunSpec{MeasurementRetention: slices.Clone(req.MeasurementRetention)}
	w := walk{templates: s, namespace: namespace, seen: map[client.ObjectKey]bool{}}
	if err := w.include(req.Templates); err != nil {
		return spec, err
	}
	var declared []v1alpha1.Argument
	templates := slices.Concat(w.namespaced, w.cluster)
	for _, template := range templates {
		spec.Metrics = append(spec.Metrics, template.Metrics...)
		spec.MeasurementRetention = append(spec.MeasurementRetention, template.MeasurementRetention...)
		declared = append(declared, template.Args...)
	}
	var err error
	if spec.Args, err = mergeArgs(declared, req.Args); err != nil {
		return spec, err
	}
	metrics, err := Metrics(&spec)
	if err != nil {
		return spec, err
	}
	if i := slices.IndexFunc(metrics, Metric.endless); i >= 0 && req.MustEnd {
		return spec, invalid("metric '%s' runs indefinitely, so the analysis could never pass: give it a count", metrics[i].Name)
	}
	rules, err := ownDryRuns(templates, metrics)
	if err != nil {
		return spec, err
	}
	spec.DryRun = slices.Concat(req.DryRun, rules)
	if name, ok := repeated(spec.DryRun, func(r v1alpha1.DryRun) string { return r.MetricName }); ok {
		return spec, invalid("two dryRun rules have the same name '%s'", name)
	}
	if name, ok := repeated(spec.MeasurementRetention, func(r v1alpha1.MeasurementRetention) string { return r.MetricName }); ok {
		return spec, invalid("two measurementRetention rules have the same name '%s'", name)
	}
	return spec, applyRules(&spec, metrics)
}

type template struct {
	*v1alpha1.AnalysisTemplateSpec
	name string
}

// walk collects each template once, so that templates may include each other.
type walk struct {
	templates           TemplateSet
	namespace           string
	seen                map[client.ObjectKey]bool
	namespaced, cluster []template
}

func (w *walk) include(refs []v1alpha1.AnalysisTemplateRef) error {
	for _, ref := range refs {
		key, kind := templateKey(w.namespace, ref)
		switch spec := w.templates[key]; {
		case w.seen[key]:
			continue
		case spec == nil:
			return invalid("%s '%s' not found", kind, key.Name)
		case key.Namespace == "":
			w.cluster = append(w.cluster, template{spec.DeepCopy(), kind + " '" + key.Name + "'"})
		default:
			w.namespaced = append(w.namespaced, template{spec.DeepCopy(), kind + " '" + key.Name + "'"})
		}
		w.seen[key] = true
		if err := w.include(w.templates[key].Templates); err != nil {
			return err
		}
	}
	return nil
}

// repeated returns the first name that two items share.
func repeated[T any](items []T, nameOf func(T) string) (string, bool) {
	seen := map[string]bool{}
	for _, item := range items {
		name := nameOf(item)
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
