package move

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
// first and handed over last, so that no controller ever has a parent without its children.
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
