package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// errUnwatchable means that a kind's CRD has been deleted, or that its API offers no list or no watch.
var errUnwatchable = errors.New("the kind cannot be watched")

// current returns a mirror's objects that may be the Application's, if it is following the cluster. Where namespaces
// are watched one by one, only those count that the Application uses: the ones given, and those of its objects.
func (s *Session) current(ctx context.Context, m *mirror, used map[string]bool) ([]*unstructured.Unstructured, error) {
	namespaces := []string{""}
	if len(m.namespaces) > 0 {
		known, _ := m.Lookup(s.root, s.view.slot) // An error comes again below.
		for _, obj := range known {
			used[obj.GetNamespace()] = used[obj.GetNamespace()] || s.owner.concerns(obj)
		}
		namespaces = slices.DeleteFunc(slices.Clone(m.namespaces), func(name string) bool { return !used[name] && !s.deleting })
	}
	var followed []string
	for _, namespace := range namespaces {
		// A cascade gives the other namespaces the time to be listed, since status may not name all of its objects.
		if err := s.following(m, namespace); err == nil {
			followed = append(followed, namespace)
		} else if namespace == "" || used[namespace] || errors.Is(err, ErrPending) {
			return nil, err
		}
	}
	objects, err := m.Lookup(s.root, s.view.slot)
	if err == nil {
		err = s.verify(ctx, m, followed, objects)
	}
	return slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool {
		_, crd := apply.Defines(obj) // It is never tracked, and is read by name where it is wanted.
		return crd || !s.owner.concerns(obj)
	}), err
}

// following says without waiting whether a mirror has listed the Application's slot, and is watching it.
func (s *Session) following(m *mirror, namespace string) error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	err := m.WaitIn(now, namespace, s.root)
	switch {
	case err == nil || shard.Interrupted(context.Background(), err):
		return err
	case errors.Is(err, context.Canceled):
		s.view.wakeAfter(s.cluster.ctx, func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			_ = m.WaitIn(ctx, namespace, s.root) // The reconcile that this wakes will meet the error itself.
		})
		return ErrPending
	case apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		return errUnwatchable
	case s.cluster.restarting():
		return ErrPending
	}
	if cause := stableCause(err); !errors.Is(cause, err) {
		return fmt.Errorf("listing live objects: %w", cause)
	}
	return err
}

// verify serves a hard refresh. It lists the Application's slot, and has the mirror list everything again if the two differ.
func (s *Session) verify(ctx context.Context, m *mirror, namespaces []string, cached []*unstructured.Unstructured) error {
	if !s.view.unverified(m.kind) {
		return nil
	}
	type state struct {
		uid     types.UID
		version string
	}
	have, listed := map[client.ObjectKey]state{}, map[client.ObjectKey]state{}
	for _, obj := range cached {
		have[client.ObjectKeyFromObject(obj)] = state{obj.GetUID(), obj.GetResourceVersion()}
	}
	for _, namespace := range namespaces {
		of := compare.Ref{Key: apply.Key{Group: m.kind.Group, Kind: m.kind.Kind, Namespace: namespace}, Version: m.kind.Version}
		if err := s.cluster.list(ctx, of, func(obj *metav1.PartialObjectMetadata) {
			listed[client.ObjectKeyFromObject(obj)] = state{obj.UID, obj.ResourceVersion}
		}, client.MatchingLabels{v1alpha1.LabelAppSlot: s.view.slot}); err != nil {
			return fmt.Errorf("listing live objects: %w", stableCause(err))
		}
	}
	maps.DeleteFunc(have, func(key client.ObjectKey, _ state) bool {
		return len(m.namespaces) > 0 && !slices.Contains(namespaces, key.Namespace)
	})
	same := maps.Equal(have, listed)
	if !same {
		m.Relist()
	}
	if s.view.verified(m.kind); !same {
		s.view.wake()
		return ErrPending
	}
	return nil
}
