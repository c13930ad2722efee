package reconcile

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MergeFrom returns a merge patch of what has changed since before. It is a conflict unless the object is still as it was read.
func MergeFrom(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// RetryOnConflict repeats a read and a write for as long as others write or create the object first, up to about 1.5 s. It is
// for commands, and for objects that many roots share. A conflict on anything else should end the reconcile, as the watch brings another.
func RetryOnConflict(readAndWrite func() error) error {
	lost := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(wait.Backoff{Duration: 5 * time.Millisecond, Jitter: 4, Steps: 100}, lost, readAndWrite)
}
