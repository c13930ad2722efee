// Package trial holds what AnalysisRuns and Experiments have in common: both run to a verdict, and keep their status inline.
package trial

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/status"
)

// phases go from best to worst.
func phases() []v1alpha1.AnalysisPhase {
	return []v1alpha1.AnalysisPhase{
		v1alpha1.AnalysisPhaseSuccessful, v1alpha1.AnalysisPhaseRunning, v1alpha1.AnalysisPhasePending,
		v1alpha1.AnalysisPhaseInconclusive, v1alpha1.AnalysisPhaseError, v1alpha1.AnalysisPhaseFailed,
	}
}

// Worse reports whether a is worse than b.
func Worse(a, b v1alpha1.AnalysisPhase) bool {
	return slices.Index(phases(), a) > slices.Index(phases(), b)
}

// Bad reports a verdict other than success.
func Bad(phase v1alpha1.AnalysisPhase) bool {
	return phase.Completed() && phase != v1alpha1.AnalysisPhaseSuccessful
}

// Event says that a subject, such as "Metric", has reached a phase.
func Event(subject string, phase v1alpha1.AnalysisPhase, message string) events.Event {
	return events.Event{Warning: Bad(phase), Reason: subject + string(phase), Message: message}
}

// Refused reports an answer of the API server that asking again would not change. Other errors never become verdicts.
func Refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// RefuseUndecodable returns the handler that ends an object of a kind in Error, for a value that its CRD lets through and its type does not.
func RefuseUndecodable(c client.Client, kind string) func(context.Context, *metav1.PartialObjectMetadata, error) error {
	return func(ctx context.Context, root *metav1.PartialObjectMetadata, cause error) error {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		if err := c.Get(ctx, client.ObjectKeyFromObject(root), object); err != nil || object.GetGeneration() != root.Generation {
			return client.IgnoreNotFound(err)
		}
		if phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); v1alpha1.AnalysisPhase(phase).Completed() {
			return nil
		}
		return status.PatchInline(ctx, c, object, map[string]string{}, map[string]string{
			"phase": string(v1alpha1.AnalysisPhaseError), "message": v1alpha1.ReasonInvalidSpec + ": " + cause.Error(),
		})
	}
}
