// Package analysisclient holds the I/O that the controllers of Rollouts, Experiments and AnalysisRuns share.
package analysisclient

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// ShareTemplates reads the templates that the label selector admits from the fleet's caches.
func ShareTemplates(fleet *shard.Fleet, selector string) analysisrun.Templates {
	opts := shard.CacheOptions{Selector: selector}
	return analysisrun.Templates{
		Namespaced: shard.Share[*v1alpha1.AnalysisTemplate](fleet, opts).Get,
		Cluster:    shard.Share[*v1alpha1.ClusterAnalysisTemplate](fleet, opts).Get,
	}
}

// Confirmed asks the API server for a template that t does not find, for callers to whom its absence is a verdict.
func Confirmed(t analysisrun.Templates, c client.Reader) analysisrun.Templates {
	return analysisrun.Templates{Namespaced: confirmed(c, t.Namespaced), Cluster: confirmed(c, t.Cluster)}
}

func confirmed[T any, P interface {
	*T
	client.Object
}](c client.Reader, get func(context.Context, client.ObjectKey) (P, error)) func(context.Context, client.ObjectKey) (P, error) {
	return func(ctx context.Context, key client.ObjectKey) (P, error) {
		template, err := get(ctx, key)
		if apierrors.IsNotFound(err) {
			template = new(T)
			err = c.Get(ctx, key, template)
		}
		return template, err
	}
}

// RefuseUndecodable returns the handler that ends an object of a kind in Error, for a value that its CRD lets through and its type does not.
func RefuseUndecodable(c client.Reader, runner *reconcile.Runner, kind string) func(context.Context, *metav1.PartialObjectMetadata, error) error {
	return func(ctx context.Context, root *metav1.PartialObjectMetadata, cause error) error {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		if err := c.Get(ctx, client.ObjectKeyFromObject(root), object); err != nil || object.GetGeneration() != root.Generation {
			return client.IgnoreNotFound(err)
		}
		if phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); v1alpha1.AnalysisPhase(phase).Completed() {
			return nil
		}
		return runner.PatchStatus(ctx, object, map[string]string{}, map[string]string{
			"phase": string(v1alpha1.AnalysisPhaseError), "message": v1alpha1.ReasonInvalidSpec + ": " + cause.Error(),
		})
	}
}
