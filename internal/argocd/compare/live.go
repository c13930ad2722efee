package compare

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/internal/argocd/tracking"
	"github.com/flotilla-dev/flotilla/internal/reconcile/apply"
)

// Manager is the field manager of syncs.
const Manager = tracking.Manager

// Ref names an object, and the version in which to read it. Without a name it stands for a kind.
type Ref struct {
	apply.Key
	Version string
}

// RefOf returns the reference to obj.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{apply.KeyOf(obj), obj.GroupVersionKind().Version}
}

// GVK returns the reference's group, version and kind.
func (r Ref) GVK() schema.GroupVersionKind { return r.GroupKind().WithVersion(r.Version) }

// Stub returns an object that has only the reference's identity.
func (r Ref) Stub() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(r.GVK())
	obj.SetNamespace(r.Namespace)
	obj.SetName(r.Name)
	return obj
}

// Objects are live objects by identity. They are read only.
type Objects map[apply.Key]*unstructured.Unstructured

// Live reads a destination cluster.
type Live interface {
	// Observe returns those of refs that exist, and may add other objects of their kinds. A failed read is an error.
	Observe(ctx context.Context, refs []Ref) (Objects, error)
	// Applier is used for the scope of kinds and for dry runs.
	Applier() apply.Applier
}

// Direct reads each object from the server, through an Applier made for Manager. It finds only the surplus
// objects that the Application's status lists.
func Direct(applier apply.Applier) Live { return direct{applier} }

type direct struct{ applier apply.Applier }

func (d direct) Applier() apply.Applier { return d.applier }

func (d direct) Observe(ctx context.Context, refs []Ref) (Objects, error) {
	found := Objects{}
	for _, ref := range refs {
		if ref.Name == "" || found[ref.Key] != nil {
			continue
		}
		obj, err := d.applier.Get(ctx, ref.Stub())
		if err != nil {
			return nil, err
		}
		if obj != nil {
			found[ref.Key] = obj
		}
	}
	return found, nil
}
