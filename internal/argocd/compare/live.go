package compare

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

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
	Server() Server
}

// A Server answers what no cache can. Its field manager is argocd.FieldManager.
type Server interface {
	Mapper() meta.RESTMapper
	// Get returns nil for an object that does not exist.
	Get(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// WriteDryRun returns the object as a change would leave it.
	WriteDryRun(ctx context.Context, change apply.Change) (*unstructured.Unstructured, error)
}

// Direct reads each object from the server. It finds only the surplus objects that the Application's status lists.
func Direct(server Server) Live { return direct{server} }

type direct struct{ server Server }

func (d direct) Server() Server { return d.server }

func (d direct) Observe(ctx context.Context, refs []Ref) (Objects, error) {
	found := Objects{}
	for _, ref := range refs {
		if ref.Name == "" || found[ref.Key] != nil {
			continue
		}
		obj, err := d.server.Get(ctx, ref.Stub())
		if err != nil {
			return nil, err
		}
		if obj != nil {
			found[ref.Key] = obj
		}
	}
	return found, nil
}
