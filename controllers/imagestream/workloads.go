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
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/shard"
)

// workloads keeps the images of one kind of workload at the tags that their annotation names.
type workloads struct {
	kind    schema.GroupVersionKind
	podSpec string
	client  client.Client
	events  *events.Recorder
	tags    *imageclient.Lookup

	// checked spares a read for each change of a workload's status.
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
		w.client, w.events, w.tags, w.checked = r.client, r.events, r.tags, map[client.ObjectKey]state{}
		annotated := func(obj metav1.Object) bool { return obj.GetAnnotations()[imagetag.AnnotationTriggers] != "" }
		shard.Scan(fleet, w.kind, annotated, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
			Name: "imagestream-trigger-" + strings.ToLower(w.kind.Kind), Selector: instance.Selector(instance.Label, r.opts.InstanceID),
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
	var unread, err error
	if now.images, unread = w.tags.Cached(ctx, refs); obj.DeletionTimestamp != nil || w.unchanged(obj, now) {
		return 0, unread
	}
	if problem = cmp.Or(problem, unread); problem == nil {
		if now.images, err = w.tags.Live(ctx, refs); err != nil {
			return 0, err
		}
		if problem, err = w.update(ctx, obj, triggers, now.images); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
	}
	if problem != nil { // these kinds have no condition that is ours to set
		w.events.Warning(ctx, obj, "ImageTriggerFailed", fmt.Sprintf("%s: %v", imagetag.AnnotationTriggers, problem))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checked[client.ObjectKeyFromObject(obj)] = now
	return 0, unread
}

// update returns a problem for what only the user can mend.
func (w *workloads) update(ctx context.Context, obj *metav1.PartialObjectMetadata, triggers []imagetag.Trigger, images map[imagetag.Ref]string) (problem, err error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(w.kind)
	if err := w.client.Get(ctx, client.ObjectKeyFromObject(obj), live); err != nil {
		return nil, err
	}
	if live.GetAnnotations()[imagetag.AnnotationTriggers] != obj.Annotations[imagetag.AnnotationTriggers] {
		return nil, apierrors.NewConflict(schema.GroupResource{Group: w.kind.Group, Resource: w.kind.Kind}, obj.Name, errors.New("its triggers have changed"))
	}
	writes, problem := imagetag.TriggerWrites(live.Object, triggers, images)
	if len(writes) == 0 {
		return problem, nil
	}
	if err := w.client.Patch(ctx, live, writes); apierrors.IsInvalid(err) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	for _, write := range writes {
		w.events.Normal(ctx, obj, "ImageChanged", fmt.Sprintf("Set %s to %s", write.Path, write.Value))
	}
	return problem, nil
}

func (w *workloads) unchanged(obj client.Object, now state) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.checked[client.ObjectKeyFromObject(obj)]
	return last.uid == now.uid && last.generation == now.generation && last.annotation == now.annotation && maps.Equal(last.images, now.images)
}

func (w *workloads) forget(key client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.checked, key)
}
