package application

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/shard"
)

var errTooLarge = errors.New("the Application is too large to store with the operation's results: split it")

// save writes what the visit has changed, in one request or none. It fails with a conflict if the Application
// has changed meanwhile, so that no user's command is lost.
func (v *visit) save(ctx context.Context) error {
	if len(changes(v.stored, v.app)) == 0 {
		return nil
	}
	fits := report.Fit(v.app)
	edits := changes(v.stored, v.app)
	if len(edits) == 0 {
		return nil
	}
	patch, err := json.Marshal(append(edits, edit{"replace", "/metadata/resourceVersion", v.stored.ResourceVersion}))
	if err != nil {
		return err
	}
	saved := &v1alpha1.Application{}
	saved.Namespace, saved.Name = v.app.Namespace, v.app.Name
	if err := v.client.Patch(ctx, saved, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		if !fits && !shard.Interrupted(ctx, err) {
			return errors.Join(errTooLarge, err)
		}
		return err
	}
	v.adopt(saved)
	return nil
}

// adopt starts over from a stored Application. The subject keeps pointing at v.app.
func (v *visit) adopt(stored *v1alpha1.Application) {
	v.stored = stored
	*v.app = *stored.DeepCopy()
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

func without(names []string, drop func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), drop)
}
