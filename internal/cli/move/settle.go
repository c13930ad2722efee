package move

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// maxSettles bounds the wait for objects that keep changing.
const maxSettles = 5

// awaitSettled returns when objects of one kind have not changed for a period. If they keep changing, it fails unless
// the changes are such as only others make, as an autoscaler does: a controller that still writes would overlap with the next.
func (b *batch) awaitSettled(ctx context.Context, objects []*object) error {
	before, err := b.snapshot(ctx, objects)
	if err != nil {
		return err
	}
	var written []string
	for range maxSettles {
		if err := sleep(ctx, b.settle); err != nil {
			return err
		}
		now, err := b.snapshot(ctx, objects)
		if err != nil || maps.EqualFunc(before, now, func(a, b observed) bool { return a.resourceVersion == b.resourceVersion }) {
			return err
		}
		written = nil
		for _, obj := range objects {
			if state, exists := now[obj.UID]; exists && state.writtenSince(before[obj.UID]) {
				written = append(written, describe(obj))
			}
		}
		before = now
	}
	if len(written) > 0 {
		return fmt.Errorf("a controller still writes %s after %s; raise --settle, or stop that controller", strings.Join(written, ", "), maxSettles*b.settle)
	}
	return nil
}

// observed is the state of one object.
type observed struct {
	resourceVersion string
	status          any
	// annotations are only those that Argo Rollouts or a fleet writes.
	annotations map[string]string
}

func (o observed) writtenSince(before observed) bool {
	return !reflect.DeepEqual(o.status, before.status) || !maps.Equal(o.annotations, before.annotations)
}

// snapshot leaves out the objects that have been deleted. It reads them unstructured, as one may not decode.
func (b *batch) snapshot(ctx context.Context, objects []*object) (map[types.UID]observed, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(argo(objects[0].Kind + "List"))
	if err := b.client.List(ctx, &list, client.InNamespace(b.namespace), client.MatchingLabels{rollouts.LabelInstanceID: b.movingID()}); err != nil {
		return nil, fmt.Errorf("listing %ss: %w", objects[0].Kind, err)
	}
	states := map[types.UID]observed{}
	for _, item := range list.Items {
		annotations := item.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return !ours(key) && !strings.HasPrefix(key, "rollout.argoproj.io/") && key != "notified.notifications.argoproj.io"
		})
		if b.members[item.GetUID()] {
			states[item.GetUID()] = observed{item.GetResourceVersion(), item.Object["status"], annotations}
		}
	}
	for _, obj := range objects {
		if _, listed := states[obj.UID]; listed {
			continue
		}
		live := obj.DeepCopy()
		if err := b.client.Get(ctx, client.ObjectKeyFromObject(obj), live); client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil && live.UID == obj.UID {
			return nil, fmt.Errorf("someone has changed the instance id of %s during the move; make the tool that manages it keep the label %s", describe(obj), rollouts.LabelInstanceID)
		}
	}
	return states, nil
}
