package application

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// errUnchanged ends a refresh that has found that the last full comparison still holds.
var errUnchanged = errors.New("nothing that counts has changed")

// A baseline is what a full comparison was made from, apart from the live objects.
type baseline struct {
	// version is that of the Application with the comparison in its status.
	version string
	// settings are made anew, with the health rules, for each version of argocd-cm.
	settings  *settings.Settings
	project   *settings.Project
	cluster   settings.Cluster
	manifests uint64
	// until is when the comparison wanted to be made again, if ever.
	until time.Time
}

func digest(rendered source.Result) uint64 {
	hash := xxhash.New()
	for _, text := range rendered.Encoded {
		_, _ = hash.Write(text)
	}
	return hash.Sum64()
}

// keepBaseline follows a full comparison that has been stored, and that wants to be made again after a while, if that is set.
func (f *refresh) keepBaseline(again time.Duration) {
	b := &baseline{version: f.app.ResourceVersion, settings: f.Settings, project: f.subject.Project, cluster: f.subject.Cluster, manifests: f.manifests}
	if again > 0 {
		b.until = f.now.Add(again)
	}
	f.state.refresh.baseline = b
}

// again returns what is left of the comparison's timer.
func (b *baseline) again(now time.Time) time.Duration {
	if b.until.IsZero() {
		return 0
	}
	return max(b.until.Sub(now), decide.Soon)
}

// unchanged reports whether only a few live objects have been edited since the last full comparison, and each
// stands as it did. So a noisy object costs its own comparison, and not that of all the others.
func (f *refresh) unchanged(ctx context.Context, b *baseline, changes []live.Change, rendered source.Result) bool {
	if b == nil || len(changes) == 0 || f.observed.Demand.Fresh || f.observed.Demand.Due || (!b.until.IsZero() && !f.now.Before(b.until)) {
		return false
	}
	if b.version != f.app.ResourceVersion || b.settings != f.Settings || b.cluster != f.subject.Cluster || b.manifests != f.manifests ||
		!reflect.DeepEqual(b.project, f.subject.Project) || !slices.Equal(rendered.Revisions, decide.Revisions(f.app)) {
		return false
	}
	return !slices.ContainsFunc(changes, func(change live.Change) bool { return !f.standsAsBefore(ctx, change, rendered) })
}

func (f *refresh) standsAsBefore(ctx context.Context, change live.Change, rendered source.Result) bool {
	key := apply.KeyOf(change.After)
	i := slices.IndexFunc(f.app.Status.Resources, func(r v1alpha1.ResourceStatus) bool { return compare.KeyOf(r) == key })
	if i < 0 {
		return false
	}
	stored := f.app.Status.Resources[i]
	// The UI and the conditions may tell how an object differs, and not just that it does.
	driftOnly := stored.Status == v1alpha1.OutOfSync && !stored.RequiresPruning && f.ui == nil && len(f.app.Status.Conditions) == 0
	if stored.Status != v1alpha1.Synced && !driftOnly {
		return false
	}
	in, err := f.input(ctx, source.Result{Encoded: mentioning(rendered.Encoded, key.Name)})
	if err != nil || f.session.Memory.Take(ctx, change.Size()) != nil {
		return false
	}
	change, whole := change.Unpack()
	if !whole || !f.sameBesideDiff(change) {
		return false
	}
	in.Live = oneObject{in.Live, change.After}
	in.Manifests = slices.DeleteFunc(in.Manifests, func(obj *unstructured.Unstructured) bool {
		return obj.GetName() != key.Name || apply.KeyOf(obj).GroupKind() != key.GroupKind()
	})
	c, err := f.subject.Compare(ctx, in)
	if err != nil || len(c.Items) != 1 || c.Items[0].Version != change.After.GroupVersionKind().Version {
		return false
	}
	isNew := func(warning v1alpha1.ApplicationCondition) bool {
		return !decide.Shows(f.app.Status.Conditions, warning)
	}
	return !slices.ContainsFunc(c.Warnings, isNew) && equality.Semantic.DeepEqual(f.subject.Resources(c, f.health.Assess), []v1alpha1.ResourceStatus{stored})
}

// sameBesideDiff covers what a comparison takes from a live object, other than its entry in status.resources.
func (f *refresh) sameBesideDiff(c live.Change) bool {
	owner := f.Settings.Tracking.Owner
	sameAnnotation := func(name string) bool { return apply.Annotation(c.Before, name) == apply.Annotation(c.After, name) }
	return owner(c.Before) == owner(c.After) && sameAnnotation(v1alpha1.AnnotationIgnoreHealthCheck) && sameAnnotation(v1alpha1.AnnotationWantedBy) &&
		slices.Equal(compare.Images(c.Before), compare.Images(c.After)) && slices.Equal(decide.Links(c.Before), decide.Links(c.After))
}

// mentioning returns the manifests that may be those of an object, without decoding any.
func mentioning(manifests [][]byte, name string) (found [][]byte) {
	quoted, _ := json.Marshal(name)
	field := append([]byte(`"name":`), quoted...)
	for _, text := range manifests {
		if bytes.Contains(text, field) {
			found = append(found, text)
		}
	}
	return found
}

// oneObject is a cluster in which only one object is seen.
type oneObject struct {
	compare.Live
	obj *unstructured.Unstructured
}

func (o oneObject) Observe(context.Context, []compare.Ref) (compare.Objects, error) {
	return compare.Objects{apply.KeyOf(o.obj): o.obj}, nil
}
