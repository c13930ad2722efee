package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/cli/inspect"
)

const (
	kindRollout     = "Rollout"
	kindExperiment  = "Experiment"
	kindRun         = "AnalysisRun"
	kindApplication = "Application"
	kindProject     = "AppProject"

	// These bound the objects that are between two controllers at any time. Applications mostly wait, and for long.
	rolloutsAtOnce     = 25
	applicationsAtOnce = 200
)

// An object is only metadata, so that one whose spec does not decode can still be given back.
type object = metav1.PartialObjectMetadata

func argo(kind string) schema.GroupVersionKind { return rollouts.GroupVersion.WithKind(kind) }

type mover struct {
	*options
	*report
	config    *rest.Config
	client    client.Client
	inspector *inspect.Inspector
	running   running
}

func newMover(ctx context.Context, o *options, r *report) (m *mover, err error) {
	m = &mover{options: o, report: r}
	if m.config, err = o.cluster.RESTConfig(); err != nil {
		return nil, err
	}
	if m.client, err = o.cluster.Client(clientgoscheme.AddToScheme, rollouts.AddToScheme, applications.AddToScheme); err != nil {
		return nil, err
	}
	m.inspector = inspect.InCluster(ctx, m.client, o.argoCDNamespace)
	m.inspector.SharedRouteNamespaces = o.sharedRoutes
	return m, nil
}

func (m *mover) run(ctx context.Context, subjects []subject) error {
	if err := m.findControllers(ctx); err != nil {
		return err
	}
	objects, err := m.find(ctx, subjects)
	if err != nil {
		return err
	}
	var apps []*object
	byNamespace := map[string][]*object{}
	for _, obj := range objects {
		switch err := m.admit(ctx, obj); {
		case err != nil:
			m.fail(obj, err)
		case m.dryRun:
			m.done(obj, "would be "+m.outcome())
		case obj.Kind == kindApplication || obj.Kind == kindProject:
			apps = append(apps, obj)
		default:
			byNamespace[obj.Namespace] = append(byNamespace[obj.Namespace], obj)
		}
	}
	for _, roots := range byNamespace {
		for chunk := range slices.Chunk(roots, rolloutsAtOnce) {
			m.reportAll(m.moveRollouts(ctx, chunk), chunk...)
		}
	}
	var group errgroup.Group
	group.SetLimit(applicationsAtOnce)
	for _, app := range apps {
		group.Go(func() error {
			m.reportAll(m.moveApplication(ctx, app), app)
			return nil
		})
	}
	return errors.Join(group.Wait(), m.result())
}

func (m *mover) outcome() string {
	if m.adopt {
		return "adopted"
	}
	return "released"
}

func (m *mover) reportAll(err error, objects ...*object) {
	for _, obj := range objects {
		if err != nil {
			m.fail(obj, err)
		} else {
			m.done(obj, m.outcome())
		}
	}
}

// find returns the objects to move, each once, and reports those that are named but are not ours to move.
func (m *mover) find(ctx context.Context, subjects []subject) (objects []*object, _ error) {
	seen := map[string]bool{}
	for _, s := range subjects {
		candidates, err := m.read(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, obj := range candidates {
			if seen[describe(obj)] {
				continue
			}
			seen[describe(obj)] = true
			switch place, holder := m.placeOf(obj); {
			case place == atSource:
				objects = append(objects, obj)
			case place == atTarget && s.kind != "":
				m.done(obj, "is already "+m.outcome())
			case place == elsewhere && (s.kind != "" || m.instanceID == "" && marked(obj)):
				m.fail(obj, fmt.Errorf("it belongs to the instance %q; see --instance-id and --original-instance-id", holder))
			}
		}
	}
	return objects, nil
}

func (m *mover) read(ctx context.Context, s subject) (found []*object, _ error) {
	if s.kind != "" {
		obj := &object{}
		obj.SetGroupVersionKind(argo(s.kind))
		if err := m.client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.name}, obj); err != nil {
			return nil, fmt.Errorf("in namespace %s: %w", s.namespace, err)
		}
		return []*object{obj}, nil
	}
	if s.namespace != "" {
		// A mistyped name would look like an empty namespace. Not everyone may ask, though.
		if err := m.client.Get(ctx, client.ObjectKey{Name: s.namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	kinds := []string{kindRollout, kindExperiment, kindRun, kindApplication}
	if m.instanceID == "" {
		kinds = append(kinds, kindProject)
	}
	for _, kind := range kinds {
		objects, err := m.list(ctx, argo(kind), s.namespace)
		if err != nil {
			return nil, err
		}
		found = append(found, objects...)
	}
	// Children move with their parents.
	return slices.DeleteFunc(found, func(obj *object) bool {
		owner := metav1.GetControllerOf(obj)
		return obj.Kind != kindApplication && owner != nil &&
			strings.HasPrefix(owner.APIVersion, "argoproj.io/") && (owner.Kind == kindRollout || owner.Kind == kindExperiment)
	}), nil
}

// list returns nothing for a kind whose CRD is not installed.
func (m *mover) list(ctx context.Context, kind schema.GroupVersionKind, namespace string, opts ...client.ListOption) ([]*object, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := m.client.List(ctx, &list, append(opts, client.InNamespace(namespace))...); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
	}
	objects := make([]*object, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
		objects[i].SetGroupVersionKind(kind)
	}
	return objects, nil
}

type place int

const (
	atSource place = iota
	atTarget
	elsewhere
)

// placeOf also returns the instance id under which the object is served.
func (m *mover) placeOf(obj *object) (place, string) {
	holder, original := obj.Labels[rollouts.LabelInstanceID], m.originalID
	if obj.Kind == kindApplication || obj.Kind == kindProject {
		holder, original = obj.Labels[applications.LabelInstanceID], ""
	}
	switch {
	case m.instanceID == "" && holder == "" && !marked(obj) && obj.Kind != kindApplication:
		// An Application may have lost its label to an ApplicationSet, and its objects still have theirs.
		return atTarget, holder
	case m.adopt && holder == m.instanceID && (obj.Kind != kindApplication || argocd.Skipped(obj)):
		return atTarget, holder
	case holder == m.instanceID, holder == m.movingID(), m.adopt && holder == original:
		return atSource, holder
	case holder == original:
		return atTarget, holder
	}
	return elsewhere, strings.TrimSuffix(holder, movingSuffix)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
