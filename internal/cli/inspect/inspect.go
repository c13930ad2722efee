// Package inspect says what a fleet would refuse in an object, by the controllers' own validation. It writes nothing.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/cli/preview"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/lenient"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// An Inspector is safe for concurrent use. The zero value judges each object alone, as for files.
type Inspector struct {
	// SharedRouteNamespaces is the fleet's --shared-route-namespaces.
	SharedRouteNamespaces []string

	// client is nil without a cluster.
	client  client.Client
	control func() (preview.Control, error)
}

// InCluster returns an Inspector that also reads what objects refer to, until ctx ends. The client must know Kubernetes'
// own kinds and those of Argo.
func InCluster(ctx context.Context, c client.Client, controlNamespace string) *Inspector {
	return &Inspector{client: c, control: sync.OnceValues(func() (preview.Control, error) { return preview.ReadControl(ctx, c, controlNamespace) })}
}

// A rule returns an object's problems, and an error if it could not look for all of them.
type rule struct {
	kind  schema.GroupVersionKind
	check func(context.Context, *unstructured.Unstructured) ([]string, error)
}

func (i *Inspector) rules() []rule {
	argo := rollouts.GroupVersion.WithKind
	return []rule{
		{argo("Rollout"), typed(i.rollout)},
		{argo("Experiment"), typed(alone(experiment))},
		{argo("AnalysisRun"), typed(alone(run))},
		{argo("AnalysisTemplate"), typed(alone(func(t *rollouts.AnalysisTemplate) []string { return template(&t.Spec) }))},
		{argo("ClusterAnalysisTemplate"), typed(alone(func(t *rollouts.ClusterAnalysisTemplate) []string { return template(&t.Spec) }))},
		{applications.GroupVersion.WithKind("Application"), typed(i.application)},
		{applications.GroupVersion.WithKind("AppProject"), typed(alone(appProject))},
		{dcv1.GroupVersion.WithKind("DeploymentConfig"), typed(alone(func(dc *dcv1.DeploymentConfig) []string {
			return listOf(deployconfig.Problems(deployconfig.Defaulted(dc)))
		}))},
		{isv1.GroupVersion.WithKind("ImageStream"), typed(alone(func(s *isv1.ImageStream) []string { return listOf(imagetag.Unsupported(s)) }))},
		{enov1.GroupVersion.WithKind("Composition"), typed(alone(func(c *enov1.Composition) []string { return listOf(eno.Unsupported(c)) }))},
		{enov1.GroupVersion.WithKind("Synthesizer"), typed(alone(func(*enov1.Synthesizer) []string { return nil }))},
		{enov1.GroupVersion.WithKind("ResourceSlice"), resourceSlice},
		{enov1.GroupVersion.WithKind("Symphony"), func(context.Context, *unstructured.Unstructured) ([]string, error) {
			return listOf("the kind Symphony is not supported; write a Composition for each variation"), nil
		}},
	}
}

// Kinds returns the kinds that have rules.
func (i *Inspector) Kinds() (kinds []schema.GroupVersionKind) {
	for _, r := range i.rules() {
		kinds = append(kinds, r.kind)
	}
	return kinds
}

// Owns reports whether a kind is one of those, however it is spelt.
func (i *Inspector) Owns(kind schema.GroupKind) bool {
	return slices.ContainsFunc(i.rules(), func(r rule) bool { return resembles(kind, r.kind.GroupKind()) })
}

// Knows reports whether Problems has anything to say about objects like this one.
func (i *Inspector) Knows(obj *unstructured.Unstructured) bool {
	_, ok := i.ruleFor(obj)
	return ok
}

func (i *Inspector) ruleFor(obj *unstructured.Unstructured) (rule, bool) {
	kind, rules := obj.GroupVersionKind(), i.rules()
	if IsSettings(obj) {
		return rule{kind, typed(alone(func(cm *corev1.ConfigMap) []string {
			_, err := settings.Parse(cm.Data)
			return messages(err)
		}))}, true
	}
	at := slices.IndexFunc(rules, func(r rule) bool { return resembles(kind.GroupKind(), r.kind.GroupKind()) })
	if at < 0 {
		return rule{}, false
	}
	return rules[at], true
}

// IsSettings reports whether an object is argocd-cm.
func IsSettings(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && obj.GetKind() == "ConfigMap" && obj.GetName() == settings.ConfigMap
}

// Problems returns what is unsupported or invalid in an object. With an error, there may be more.
func (i *Inspector) Problems(ctx context.Context, obj *unstructured.Unstructured) ([]string, error) {
	switch r, ok := i.ruleFor(obj); {
	case !ok:
		return nil, nil
	case r.kind.Kind != obj.GetKind():
		return listOf(fmt.Sprintf("the kind %s is not served; did you mean %s of %s?", obj.GetKind(), r.kind.Kind, r.kind.GroupVersion())), nil
	case r.kind != obj.GroupVersionKind():
		return listOf(fmt.Sprintf("apiVersion %s is not served; use %s", obj.GetAPIVersion(), r.kind.GroupVersion())), nil
	default:
		return r.check(ctx, obj)
	}
}

// typed also names the fields that T lacks, as those of a newer original would be.
func typed[T any](check func(context.Context, *T) ([]string, error)) func(context.Context, *unstructured.Unstructured) ([]string, error) {
	return func(ctx context.Context, obj *unstructured.Unstructured) ([]string, error) {
		quantity.Defuse(obj.Object)
		data, err := obj.MarshalJSON()
		if err != nil {
			return nil, err
		}
		value := new(T)
		unknown, err := strictjson.UnmarshalStrict(data, value, strictjson.DisallowUnknownFields)
		if err != nil {
			if errs, _ := lenient.Convert(obj.DeepCopy().Object, value); len(errs) > 0 {
				err = errs.ToAggregate()
			}
			return messages(err), nil
		}
		var problems []string
		for _, err := range unknown {
			if f, ok := errors.AsType[strictjson.FieldError](err); ok && strings.HasPrefix(f.FieldPath(), "spec.") {
				problems = append(problems, f.FieldPath()+": unknown field")
			}
		}
		more, err := check(ctx, value)
		return append(problems, more...), err
	}
}

func alone[T any](check func(*T) []string) func(context.Context, *T) ([]string, error) {
	return func(_ context.Context, value *T) ([]string, error) { return check(value), nil }
}

func listOf(problem string) []string {
	if problem == "" {
		return nil
	}
	return []string{problem}
}

func messages(err error) (all []string) {
	if list, ok := errors.AsType[utilerrors.Aggregate](err); ok {
		for _, err := range list.Errors() {
			all = append(all, err.Error())
		}
	} else if err != nil {
		all = strings.Split(err.Error(), "\n")
	}
	return all
}

// maxTypos is below the distance to any real neighbour, such as ApplicationSet or ImageStreamTag.
const maxTypos = 2

// resembles reports whether a manifest's kind is one of ours, or a slip for it. Other projects share our groups and
// our kinds' names, so neither alone tells.
func resembles(written, own schema.GroupKind) bool {
	// OpenShift's kinds were once in the core group, and a manifest that was a Deployment's may have kept its group.
	if written.Group == "" || written.Group == "apps" {
		return written.Kind == own.Kind
	}
	return within(strings.ToLower(written.String()), strings.ToLower(own.String()), maxTypos)
}

// within reports whether so many insertions, deletions and replacements turn a into b.
func within(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	return edits > 0 && (within(a[1:], b, edits-1) || within(a, b[1:], edits-1) || within(a[1:], b[1:], edits-1))
}
