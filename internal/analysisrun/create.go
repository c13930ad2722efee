package analysisrun

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Create starts run and returns it as stored. If its name is taken by an equal, unfinished run of
// the same owner, that one is returned; otherwise the name gets .1, .2 and so on.
func Create(ctx context.Context, c client.Client, run *v1alpha1.AnalysisRun) (*v1alpha1.AnalysisRun, error) {
	for clashes := 0; ; clashes++ {
		attempt := run.DeepCopy()
		if clashes > 0 {
			attempt.Name = fmt.Sprintf("%s.%d", run.Name, clashes)
		}
		err := c.Create(ctx, attempt)
		if err == nil {
			return attempt, nil
		}
		if !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
		existing := &v1alpha1.AnalysisRun{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(attempt), existing); err != nil {
			return nil, err
		}
		if reusable(existing, run) {
			return existing, nil
		}
	}
}

// reusable compares spec.terminate too: a run that was told to stop would pass without evidence.
func reusable(existing, wanted *v1alpha1.AnalysisRun) bool {
	has, wants := metav1.GetControllerOf(existing), metav1.GetControllerOf(wanted)
	if has == nil || wants == nil || has.UID != wants.UID || existing.Status.Phase.Completed() || existing.DeletionTimestamp != nil {
		return false
	}
	a, errA := json.Marshal(existing.Spec)
	b, errB := json.Marshal(wanted.Spec)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// Terminate tells a run to stop, unless it has stopped or has been told.
func Terminate(ctx context.Context, c client.Client, run *v1alpha1.AnalysisRun) error {
	if run.Spec.Terminate || run.Status.Phase.Completed() {
		return nil
	}
	return client.IgnoreNotFound(c.Patch(ctx, run, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"terminate":true}}`))))
}
