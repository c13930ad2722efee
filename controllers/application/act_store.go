package application

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

var errTooLarge = errors.New("the Application is too large to store with the operation's results: split it")

// store shows the comparison in Argo CD's UI, and then stores it: a client that waits for the status reads the UI next.
func (f *refresh) store(ctx context.Context, update *decide.Update) error {
	if f.ui != nil {
		f.show(ctx, update)
	}
	err := f.save(ctx, update.App)
	f.stored = err == nil
	return err
}

// store has a running attempt decided anew if it fails. The refresh queue and users write the Application too, and
// results must not be lost to that.
func (p *operation) store(ctx context.Context, update *decide.Update) error {
	o := &p.observed
	switch err := p.save(ctx, update.App); {
	case err == nil:
		if p.conflicts = 0; o.Sync != nil {
			o.Sync.Saved()
		}
		if update.Throttle {
			p.state.operation.throttle.worked(p.began)
		}
		return nil
	case apierrors.IsConflict(err):
		if p.conflicts++; !argocd.Running(p.app) || p.conflicts == conflictTries {
			return err
		}
		p.outdated = true
	case p.activity != decide.Syncing || shard.Interrupted(ctx, err):
		return err
	default:
		o.Fault = classify(err)
		o.Fault.Passing = true
	}
	return reconcile.ErrRedecide
}

// save writes what a plan has changed, in one request or none, and leaves the reply in c.app. It fails with a conflict if
// the Application has changed meanwhile, so that no user's command is lost.
func (c *reconciliation) save(ctx context.Context, app *v1alpha1.Application) error {
	if len(changes(c.app, app)) == 0 {
		return nil
	}
	fits := decide.Fit(app)
	edits := changes(c.app, app)
	if len(edits) == 0 {
		return nil
	}
	patch, err := json.Marshal(append(edits, edit{"replace", "/metadata/resourceVersion", c.app.ResourceVersion}))
	if err != nil {
		return err
	}
	saved := &v1alpha1.Application{}
	saved.Namespace, saved.Name = app.Namespace, app.Name
	if err := c.client.Patch(ctx, saved, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		if !fits && !shard.Interrupted(ctx, err) {
			return errors.Join(errTooLarge, err)
		}
		return err
	}
	*c.app = *saved
	return nil
}

// An edit is one operation of a JSON patch. A merge patch would lose the nulls in Helm values, which mean
// something. None depends on what it replaces, so that a stale patch fails as a conflict and not as nonsense.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// changes replaces fields of status one by one, so that those we do not know survive. A null removes a field.
func changes(from, to *v1alpha1.Application) (edits []edit) {
	set := func(path string, before, after any) {
		if !equality.Semantic.DeepEqual(before, after) {
			edits = append(edits, edit{"add", path, after})
		}
	}
	set("/metadata/annotations", from.Annotations, to.Annotations)
	set("/metadata/finalizers", from.Finalizers, to.Finalizers)
	set("/spec/project", from.Spec.Project, to.Spec.Project)
	set("/operation", from.Operation, to.Operation)
	before, after := reflect.ValueOf(from.Status), reflect.ValueOf(to.Status)
	if before.IsZero() {
		set("/status", from.Status, to.Status)
		return edits
	}
	for field := range before.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		was, is := before.FieldByIndex(field.Index), after.FieldByIndex(field.Index)
		if n := len(edits); !is.IsZero() || !was.IsZero() {
			if set("/status/"+name, was.Interface(), is.Interface()); len(edits) > n && is.IsZero() {
				edits[n].Value = nil
			}
		}
	}
	return edits
}
