package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// A Session reads and writes a destination for one reconcile. It is safe for concurrent use.
type Session struct {
	// Memory is the reconcile's share of the replica's budget.
	Memory *Claim

	view    *View
	cluster *cluster
	subject *compare.Subject
	queue   Queue
	release func()

	// These are copies, since a render may still read after the reconcile has changed its Application.
	root     *metav1.PartialObjectMetadata
	deleting bool
	owner    owner
}

// Open begins one reconcile's work on the subject's cluster. The session must be closed.
func (v *View) Open(subject *compare.Subject, queue Queue) (*Session, error) {
	s := &Session{
		view: v, subject: subject, queue: queue, owner: owner{subject.Instance, subject.Settings.Tracking},
		root: v.root, deleting: subject.App.DeletionTimestamp != nil,
	}
	var err error
	if s.cluster, err = v.attach(subject.Cluster, s.owner); err != nil {
		return nil, err
	}
	if err := s.cluster.reachable(); err != nil {
		return nil, err
	}
	namespace := mainNamespace(subject.App)
	names := []quotaName{{queue, s.cluster.Server, true, namespace}}
	if !s.cluster.home() {
		names = append(names, quotaName{queue: queue, server: s.cluster.Server})
	}
	var acquired bool
	if s.release, acquired = v.clusters.quotas.acquire(v.key, names...); !acquired {
		return nil, ErrBusy
	}
	s.Memory = NewClaim(v.clusters.fleet.Memory(), namespace, v.short[queue].Swap(0))
	return s, nil
}

// mainNamespace is the destination's, unless the Application's objects all name others.
func mainNamespace(app *v1alpha1.Application) string {
	namespace := app.Spec.Destination.Namespace
	for _, r := range app.Status.Resources {
		if r.Namespace == app.Spec.Destination.Namespace && r.Namespace != "" {
			return r.Namespace
		}
		if r.Namespace != "" {
			namespace = r.Namespace
		}
	}
	return namespace
}

// Close gives the reconcile's memory back, and lets the next Application work on the destination.
func (s *Session) Close() {
	if short := s.Memory.Release(); short > 0 {
		s.view.short[s.queue].Store(short)
		s.view.clusters.wakeIn(s.queue, s.view.key)
	}
	s.release()
}

// Applier acts with the cluster's own credentials.
func (s *Session) Applier() applier.Client {
	return applier.New(s.cluster.client(), argocd.FieldManager)
}

// Server implements [compare.Live].
func (s *Session) Server() compare.Server { return s.Applier() }

// As returns an Applier that impersonates user, unless that is "".
func (s *Session) As(user string) (applier.Client, error) { return s.cluster.applierFor(user) }

// Wrote takes in the reply to a write, so that no later read sees an older state.
func (s *Session) Wrote(obj *unstructured.Unstructured) {
	kind := obj.GroupVersionKind()
	if mapping, err := s.cluster.mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil {
		if m := s.cluster.mirrors.find(served(mapping)); m != nil {
			m.Wrote(obj)
		}
	}
	s.view.wrote(apply.KeyOf(obj))
	if _, crd := apply.Defines(obj); crd {
		s.cluster.catalog.expire()
	}
}

// Reread reads an object live, after a deletion or a conflict. It returns nil if the object is gone.
func (s *Session) Reread(ctx context.Context, was *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, err := s.Applier().Get(ctx, was)
	switch {
	case err != nil:
		return nil, err
	case obj == nil:
		s.view.deleted(apply.KeyOf(was), was.GetUID())
	default:
		s.Wrote(obj)
	}
	return obj, nil
}
