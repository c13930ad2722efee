package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
)

// movingSuffix makes an instance id that no fleet can have.
const movingSuffix = ".moving"

func (m *mover) movingID() string { return m.instanceID + movingSuffix }

// A batch is some Rollouts, Experiments and AnalysisRuns of one namespace, with all that they control.
type batch struct {
	*mover
	namespace string
	members   map[types.UID]bool
	// levels has the parents before their children.
	levels [][]*object
}

// moveRollouts changes the instance id of roots in one namespace, and of their descendants.
//
// A controller finishes the reconcile that it is in, whatever the label says by then, and Argo Rollouts' writes are not
// conditional. So objects are first given an id that nobody serves, until they stop changing. Parents get it
// first and are handed over last, so that no controller ever has a parent without its children.
func (m *mover) moveRollouts(ctx context.Context, roots []*object) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	b := &batch{mover: m, namespace: roots[0].Namespace, members: map[types.UID]bool{}}
	for _, root := range roots {
		b.members[root.UID] = true
	}
	from, to := m.instanceID, m.originalID
	if m.adopt {
		from, to = to, from
	}
	err := b.detach(ctx, from != to)
	if err == nil && !m.adopt {
		err = b.unmarkWorkloads(ctx)
	}
	// A failure or an interrupt must not leave a release with no controller.
	if err != nil {
		to = from
	}
	if failure := b.assign(context.WithoutCancel(ctx), to, err == nil && !m.adopt); failure != nil {
		return errors.Join(err, fmt.Errorf("%w; it may have no controller now: run this command again", failure))
	}
	return err
}

func (b *batch) detach(ctx context.Context, changesInstance bool) error {
	for _, kind := range []string{kindRollout, kindExperiment, kindRun} {
		level, err := b.listMembers(ctx, argo(kind))
		if err != nil {
			return err
		}
		if len(level) == 0 {
			continue
		}
		b.levels = append(b.levels, level)
		if !changesInstance {
			continue
		}
		for _, obj := range level {
			// Whether an interrupted write has landed could not be known.
			if err := edit(context.WithoutCancel(ctx), b.client, obj, setInstance(b.movingID())); err != nil {
				return err
			}
		}
		if err := b.awaitSettled(ctx, level); err != nil {
			return err
		}
	}
	return nil
}

// listMembers lists the batch's objects of one kind, once their parents are known.
func (b *batch) listMembers(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) ([]*object, error) {
	objects, err := b.list(ctx, kind, b.namespace, opts...)
	objects = slices.DeleteFunc(objects, func(obj *object) bool {
		owner := metav1.GetControllerOf(obj)
		return !b.members[obj.UID] && (owner == nil || !b.members[owner.UID])
	})
	for _, obj := range objects {
		b.members[obj.UID] = true
	}
	return objects, err
}

func (b *batch) unmarkWorkloads(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), batchv1.SchemeGroupVersion.WithKind("Job")} {
		objects, err := b.listMembers(ctx, kind, client.HasLabels{shard.SlotLabel})
		for _, obj := range objects {
			err = errors.Join(err, edit(ctx, b.client, obj, unmark))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) assign(ctx context.Context, id string, clean bool) (err error) {
	for i, level := range slices.Backward(b.levels) {
		for _, obj := range level {
			err = errors.Join(err, edit(ctx, b.client, obj, func(meta *metav1.ObjectMeta) {
				if setInstance(id)(meta); clean {
					unmark(meta)
				}
			}))
		}
		if err != nil {
			return err
		}
		if i > 0 {
			// Each kind reaches a controller by a watch of its own.
			_ = sleep(ctx, b.settle/4) // ctx does not end.
		}
	}
	return nil
}

func setInstance(id string) func(*metav1.ObjectMeta) {
	return func(meta *metav1.ObjectMeta) {
		if id == "" {
			delete(meta.Labels, rollouts.LabelInstanceID)
		} else {
			metav1.SetMetaDataLabel(meta, rollouts.LabelInstanceID, id)
		}
	}
}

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
