package imagestream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// workloads keeps the images of one kind of workload at the tags that their annotation names.
type workloads struct {
	kind    schema.GroupVersionKind
	podSpec string
	client  client.Client
	runner  *reconcile.Runner
	tags    *imageclient.Lookup

	// checked saves a read for each change of a workload's status.
	mu      sync.Mutex
	checked map[client.ObjectKey]state
}

// state is all that the outcome of a check depends on.
type state struct {
	uid        types.UID
	generation int64
	annotation string
	images     map[imagetag.Ref]string
}

func (r *reconciler) registerWorkloads(fleet *shard.Fleet) {
	for _, w := range []*workloads{
		{kind: schema.FromAPIVersionAndKind("apps/v1", "Deployment"), podSpec: "spec.template.spec"},
		{kind: schema.FromAPIVersionAndKind("apps/v1", "StatefulSet"), podSpec: "spec.template.spec"},
		{kind: schema.FromAPIVersionAndKind("apps/v1", "DaemonSet"), podSpec: "spec.template.spec"},
		{kind: schema.FromAPIVersionAndKind("batch/v1", "CronJob"), podSpec: "spec.jobTemplate.spec.template.spec"},
		{kind: schema.FromAPIVersionAndKind("argoproj.io/v1alpha1", "Rollout"), podSpec: "spec.template.spec"},
	} {
		name := "imagestream-trigger-" + strings.ToLower(w.kind.Kind)
		w.client, w.runner, w.tags, w.checked = r.client, reconcile.NewRunner(fleet, name), r.tags, map[client.ObjectKey]state{}
		annotated := func(obj metav1.Object) bool { return obj.GetAnnotations()[imagetag.AnnotationTriggers] != "" }
		shard.Scan(fleet, w.kind, annotated, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
			Name: name, Selector: instance.Selector(instance.Label, r.opts.InstanceID),
			Reconcile: w.reconcile, Forget: w.forget, Precondition: r.tags.Served,
		})
	}
}

func (w *workloads) reconcile(ctx context.Context, obj *metav1.PartialObjectMetadata) (time.Duration, error) {
	now := state{uid: obj.UID, generation: obj.Generation, annotation: obj.Annotations[imagetag.AnnotationTriggers]}
	triggers, problem := imagetag.ParseTriggers(now.annotation, obj.Namespace, w.podSpec)
	refs := make([]imagetag.Ref, len(triggers))
	for i, t := range triggers {
		refs[i] = t.From
	}
	var unread error
	if now.images, unread = w.tags.Cached(ctx, refs); obj.DeletionTimestamp != nil || w.unchanged(obj, now) {
		return 0, unread
	}
	_, err := reconcile.Run(ctx, w.runner, obj, reconcile.Steps[decide.Workload, struct{}]{
		Observe: func(ctx context.Context, _ time.Time, tried plan.Outcomes) (o decide.Workload, err error) {
			o = decide.Workload{Triggers: triggers, Problem: cmp.Or(problem, unread)}
			for _, outcome := range tried {
				o.WriteError = outcome.Err
			}
			if o.Problem == nil && o.WriteError == nil {
				if o.Images, err = w.tags.Live(ctx, refs); err == nil {
					now.images = o.Images
					o.Object, err = w.read(ctx, obj)
				}
			}
			return o, err
		},
		Decide: decide.ForWorkload, Perform: w.perform,
	})
	if err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checked[client.ObjectKeyFromObject(obj)] = now
	return 0, unread
}

func (w *workloads) read(ctx context.Context, obj *metav1.PartialObjectMetadata) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(w.kind)
	err := w.client.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if err == nil && live.GetAnnotations()[imagetag.AnnotationTriggers] != obj.Annotations[imagetag.AnnotationTriggers] {
		err = apierrors.NewConflict(schema.GroupResource{Group: w.kind.Group, Resource: w.kind.Kind}, obj.Name, errors.New("its triggers have changed"))
	}
	return live, err
}

func (w *workloads) perform(ctx context.Context, change plan.Change) error {
	if set, ok := change.(decide.SetImages); ok {
		return w.client.Patch(ctx, set.Object, set.Images)
	}
	return fmt.Errorf("no way to %s", change)
}

func (w *workloads) unchanged(obj client.Object, now state) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.checked[client.ObjectKeyFromObject(obj)]
	return last.uid == now.uid && last.generation == now.generation && last.annotation == now.annotation && maps.Equal(last.images, now.images)
}

func (w *workloads) forget(key client.ObjectKey) {
	w.runner.Forget(key)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.checked, key)
}
