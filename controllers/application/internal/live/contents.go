package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// pageTimeout is how long one kind may take to answer. One whose conversion fails never answers, and every cascade lists it.
const pageTimeout = 20 * time.Second

// A listable is a kind, in its most stable version.
type listable struct {
	schema.GroupVersionKind
	namespaced bool
}

// listables returns the kinds that Applications can deploy, as read at since or later, in an order that never varies.
func (c *cluster) listables(ctx context.Context, s *settings.Settings, since time.Time) ([]listable, error) {
	kinds := map[schema.GroupKind]listable{}
	err := c.readCatalog(ctx, since, func(cat *catalog) {
		for name, resources := range cat.resources {
			served, _ := schema.ParseGroupVersion(name)
			for _, r := range resources {
				kind := served.WithKind(r.Kind)
				known, seen := kinds[kind.GroupKind()]
				if slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") && !s.Excluded(kind.GroupKind(), c.Server) &&
					(!seen || version.CompareKubeAwareVersionStrings(kind.Version, known.Version) > 0) {
					kinds[kind.GroupKind()] = listable{kind, r.Namespaced}
				}
			}
		}
	})
	return slices.SortedFunc(maps.Values(kinds), func(a, b listable) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	}), err
}

// each visits the metadata of a kind's objects.
func (c *cluster) each(ctx context.Context, kind schema.GroupVersionKind, visit func(*unstructured.Unstructured), opts ...client.ListOption) error {
	empty := &metav1.PartialObjectMetadataList{}
	empty.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := time.AfterFunc(pageTimeout, func() { cancel(fmt.Errorf("no answer in %s", pageTimeout)) })
	defer timeout.Stop()
	for page, err := range reconcile.Pages(ctx, c.client(), empty, append(slices.Clip(opts), client.Limit(500))...) {
		if timeout.Reset(pageTimeout); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("listing %s: %w", kind.GroupKind(), cmp.Or(context.Cause(ctx), err))
		}
		for i := range page.Items {
			item, obj := &page.Items[i], &unstructured.Unstructured{}
			obj.SetGroupVersionKind(kind)
			obj.SetNamespace(item.Namespace)
			obj.SetName(item.Name)
			obj.SetLabels(item.Labels)
			obj.SetAnnotations(item.Annotations)
			obj.SetOwnerReferences(item.OwnerReferences)
			obj.SetDeletionTimestamp(item.DeletionTimestamp)
			for j := range item.ManagedFields {
				item.ManagedFields[j].FieldsV1 = nil
			}
			obj.SetManagedFields(item.ManagedFields)
			visit(obj)
		}
	}
	return nil
}

// FirstIn returns the first answer that ask gives for the metadata of the objects in a namespace, as they are now.
// With an error, some have not been asked about. A list that the server refuses may hide any answer, and no wait
// will change that, so the refusal is the answer if there is no other.
func (s *Session) FirstIn(ctx context.Context, of deletion.Neighbours, ask func(*unstructured.Unstructured) string) (answer string, err error) {
	visit := func(obj *unstructured.Unstructured) {
		if answer == "" {
			answer = ask(obj)
		}
	}
	kinds := []listable{{of.Kind.WithVersion("v1"), true}}
	if of.Kind.Empty() {
		kinds, err = s.cluster.listables(ctx, s.subject.Settings, time.Now())
	}
	var refusal string
	for _, kind := range kinds {
		if !kind.namespaced || answer != "" {
			continue
		}
		failure := s.cluster.each(ctx, kind.GroupVersionKind, visit, client.InNamespace(of.Namespace))
		if apierrors.IsForbidden(failure) || apierrors.IsMethodNotSupported(failure) {
			refusal = cmp.Or(refusal, "whether others need it cannot be told: "+failure.Error())
		} else {
			err = errors.Join(err, failure)
		}
	}
	return cmp.Or(answer, refusal), err
}

// Declare notes on an object that another Application tracks that this one has it in its sources too.
func (s *Session) Declare(ctx context.Context, live *unstructured.Unstructured) error {
	value := strings.Join(append(argocd.Split(apply.Annotation(live, v1alpha1.AnnotationWantedBy)), s.subject.Instance), ",")
	_, err := s.patchMetadata(ctx, live, map[string]any{"annotations": map[string]string{v1alpha1.AnnotationWantedBy: value}})
	return err
}
