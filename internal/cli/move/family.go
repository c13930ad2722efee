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

// parkedSuffix makes an instance id that no fleet can have.
const parkedSuffix = ".moving"

func (m *mover) parked() string { return m.instanceID + parkedSuffix }

// A family is some Rollouts, Experiments and AnalysisRuns of one namespace, with all that they control.
type family struct {
	*mover
	namespace string
	members   map[types.UID]bool
	// generations has the parents before their children.
	generations [][]*object
}

// moveFamilies changes the instance id of roots in one namespace, and of their descendants.
//
// A controller finishes the reconcile that it is in, whatever the label says by then, and Argo Rollouts' writes are not
// conditional. So objects are first parked under an id that nobody serves, until they stop changing. Parents are parked
// first and handed over last, so that no controller ever has a parent without its children.
func (m *mover) moveFamilies(ctx context.Context, roots []*object) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	f := &family{mover: m, namespace: roots[0].Namespace, members: map[types.UID]bool{}}
	for _, root := range roots {
		f.members[root.UID] = true
	}
	from, to := m.instanceID, m.originalID
	if m.adopt {
		from, to = to, from
	}
	err := f.park(ctx, from != to)
	if err == nil && !m.adopt {
		err = f.unmarkWorkloads(ctx)
	}
	// A failure or an interrupt must not leave a release with no controller.
	if err != nil {
		to = from
	}
	if failure := f.assign(context.WithoutCancel(ctx), to, err == nil && !m.adopt); failure != nil {
		return errors.Join(err, fmt.Errorf("%w; it may have no controller now: run this command again", failure))
	}
	return err
}

func (f *family) park(ctx context.Context, changesHands bool) error {
	for _, kind := range []string{kindRollout, kindExperiment, kindRun} {
		generation, err := f.gather(ctx, argo(kind))
		if err != nil {
			return err
		}
		if len(generation) == 0 {
			continue
		}
		f.generations = append(f.generations, generation)
		if !changesHands {
			continue
		}
		for _, obj := range generation {
			// Whether an interrupted write has landed could not be known.
			if err := edit(context.WithoutCancel(ctx), f.client, obj, setInstance(f.parked())); err != nil {
				return err
			}
		}
		if err := f.awaitSettled(ctx, generation); err != nil {
			return err
		}
	}
	return nil
}

// gather lists the family's objects of one kind, once their parents are known.
func (f *family) gather(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) ([]*object, error) {
	objects, err := f.list(ctx, kind, f.namespace, opts...)
	objects = slices.DeleteFunc(objects, func(obj *object) bool {
		owner := metav1.GetControllerOf(obj)
		return !f.members[obj.UID] && (owner == nil || !f.members[owner.UID])
	})
	for _, obj := range objects {
		f.members[obj.UID] = true
	}
	return objects, err
}

func (f *family) unmarkWorkloads(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), batchv1.SchemeGroupVersion.WithKind("Job")} {
		objects, err := f.gather(ctx, kind, client.HasLabels{shard.SlotLabel})
		for _, obj := range objects {
			err = errors.Join(err, edit(ctx, f.client, obj, unmark))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *family) assign(ctx context.Context, id string, clean bool) (err error) {
	for i, generation := range slices.Backward(f.generations) {
		for _, obj := range generation {
			err = errors.Join(err, edit(ctx, f.client, obj, func(meta *metav1.ObjectMeta) {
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
			_ = pause(ctx, f.settle/4) // ctx does not end.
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
