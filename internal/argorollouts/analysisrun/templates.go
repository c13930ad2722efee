// Package analysisrun builds and checks AnalysisRuns and Experiments, for the controllers that make them and those that run them.
// It does no I/O of its own.
package analysisrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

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

// A finder returns a template's spec, or nil if there is no such template.
type finder func(client.ObjectKey) (*v1alpha1.AnalysisTemplateSpec, error)

// Spec merges the requested templates, and those that they include, into the spec of a run that is known to be valid.
func (s TemplateSet) Spec(namespace string, req Request) (v1alpha1.AnalysisRunSpec, error) {
	return merge(func(key client.ObjectKey) (*v1alpha1.AnalysisTemplateSpec, error) { return s[key], nil }, namespace, req)
}

// Spec is [TemplateSet.Spec] for templates that have yet to be read.
func (t Templates) Spec(ctx context.Context, namespace string, req Request) (v1alpha1.AnalysisRunSpec, error) {
	return merge(t.finder(ctx, TemplateSet{}), namespace, req)
}

// finder keeps what it reads in a set.
func (t Templates) finder(ctx context.Context, set TemplateSet) finder {
	return func(key client.ObjectKey) (_ *v1alpha1.AnalysisTemplateSpec, err error) {
		var cluster *v1alpha1.ClusterAnalysisTemplate
		var namespaced *v1alpha1.AnalysisTemplate
		switch {
		case set[key] != nil:
		case key.Namespace == "":
			if cluster, err = t.Cluster(ctx, key); err == nil {
				set[key] = &cluster.Spec
			}
		default:
			if namespaced, err = t.Namespaced(ctx, key); err == nil {
				set[key] = &namespaced.Spec
			}
		}
		return set[key], client.IgnoreNotFound(err)
	}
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

func merge(find finder, namespace string, req Request) (v1alpha1.AnalysisRunSpec, error) {
	spec := v1alpha1.AnalysisRunSpec{MeasurementRetention: slices.Clone(req.MeasurementRetention)}
	w := walk{find: find, namespace: namespace, seen: map[client.ObjectKey]bool{}}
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
	find                finder
	namespace           string
	seen                map[client.ObjectKey]bool
	namespaced, cluster []template
}

func (w *walk) include(refs []v1alpha1.AnalysisTemplateRef) error {
	for _, ref := range refs {
		key, kind, scope := client.ObjectKey{Namespace: w.namespace, Name: ref.TemplateName}, "AnalysisTemplate", &w.namespaced
		if ptr.Deref(ref.ClusterScope, false) {
			key.Namespace, kind, scope = "", "ClusterAnalysisTemplate", &w.cluster
		}
		if w.seen[key] {
			continue
		}
		w.seen[key] = true
		spec, err := w.find(key)
		switch _, undecodable := errors.AsType[*json.UnmarshalTypeError](err); {
		case undecodable: // the schema admits numbers that our types cannot hold
			return invalid("%s '%s': %w", kind, key.Name, err)
		case err != nil:
			return fmt.Errorf("reading %s %s: %w", kind, key.Name, err)
		case spec == nil:
			return invalid("%s '%s' not found", kind, key.Name)
		}
		*scope = append(*scope, template{spec.DeepCopy(), kind + " '" + key.Name + "'"})
		if err := w.include(spec.Templates); err != nil {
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

// ownDryRuns returns the templates' dryRun rules, each confined to its own template's metrics. A run has one list of
// rules, in which one template's would otherwise switch off another's gate. metrics are those of all templates, in order.
func ownDryRuns(templates []template, metrics []Metric) (rules []v1alpha1.DryRun, _ error) {
	first := 0
	for _, t := range templates {
		end := first + len(t.Metrics)
		own, others := metrics[first:end], slices.Concat(metrics[:first], metrics[end:])
		for i, rule := range t.DryRun {
			re, err := regexp.Compile(rule.MetricName)
			if err != nil {
				return nil, invalid("%s: dryRun[%d]: %w", t.name, i, err)
			}
			matches := func(m Metric) bool { return re.MatchString(m.Name) }
			switch {
			case !slices.ContainsFunc(own, matches):
				return nil, invalid("%s: dryRun[%d]: the rule matches none of this template's own metrics", t.name, i)
			case !slices.ContainsFunc(others, matches):
				rules = append(rules, rule)
				continue
			}
			for _, m := range own {
				if exact := (v1alpha1.DryRun{MetricName: "^" + regexp.QuoteMeta(m.Name) + "$"}); matches(m) && !slices.Contains(rules, exact) {
					rules = append(rules, exact)
				}
			}
		}
		first = end
	}
	return rules, nil
}
