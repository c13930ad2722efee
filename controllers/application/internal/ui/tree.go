package ui

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// tree is what the UI draws. The server also lets users read logs of, edit and delete just the objects in it.
type tree struct {
	Nodes    []*node `json:"nodes,omitempty"`
	Orphaned []ref   `json:"orphanedNodes,omitempty"`
}

type ref struct {
	Group     string    `json:"group,omitempty"`
	Version   string    `json:"version,omitempty"`
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty"`
}

func refOf(r compare.Ref, uid types.UID) ref {
	return ref{Group: r.Group, Version: r.Version, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: uid}
}

type node struct {
	ref
	Parents         []ref                  `json:"parentRefs,omitempty"`
	Facts           []fact                 `json:"info,omitempty"`
	Network         network                `json:"networkingInfo,omitzero"`
	ResourceVersion string                 `json:"resourceVersion,omitempty"`
	Images          []string               `json:"images,omitempty"`
	Health          *v1alpha1.HealthStatus `json:"health,omitempty"`
	CreatedAt       metav1.Time            `json:"createdAt,omitzero"`
}

// treeBuilder builds one tree.
type treeBuilder struct {
	*Snapshot
	dependents dependents
	nodes      []*node
	byUID      map[types.UID]*node
}

func (s *Snapshot) tree(ctx context.Context) tree {
	b := &treeBuilder{Snapshot: s, dependents: newDependents(s.Cluster), byUID: map[types.UID]*node{}}
	for _, item := range s.Items {
		if item.Live != nil {
			b.add(ctx, item.Live, "")
		} else if !item.Hook {
			b.nodes = append(b.nodes, &node{ref: refOf(item.Ref, ""), Health: &v1alpha1.HealthStatus{Status: v1alpha1.HealthMissing}})
		}
	}
	t := tree{Nodes: b.nodes}
	for _, key := range s.Orphans {
		t.Orphaned = append(t.Orphaned, refOf(compare.Ref{Key: key}, ""))
	}
	return t
}

// add puts an object and its descendants into the tree. selector, if known, matches the labels of its Pods.
func (b *treeBuilder) add(ctx context.Context, obj *unstructured.Unstructured, selector string) *node {
	if known := b.byUID[obj.GetUID()]; known != nil {
		return known
	}
	n := &node{ref: refOf(compare.RefOf(obj), obj.GetUID()), ResourceVersion: obj.GetResourceVersion(), CreatedAt: obj.GetCreationTimestamp()}
	if result, ok := b.Assess(obj); ok {
		n.Health = &result
	}
	n.describe(obj)
	b.nodes, b.byUID[n.UID] = append(b.nodes, n), n

	for _, search := range searchesFor(obj, selector) {
		if b.Subject.Settings.Excluded(search.kind.GroupKind(), b.Subject.Cluster.Server) {
			continue
		}
		children, err := b.dependents.children(ctx, search, n.UID)
		if err != nil {
			n.Facts = append(n.Facts, fact{"Error", "its " + search.kind.Kind + "s cannot be read: " + err.Error()})
		}
		for _, child := range children {
			if b.Subject.Project.Permit(compare.RefOf(child).Key, b.Subject.Cluster) == nil {
				added := b.add(ctx, child, search.selector)
				added.Parents = append(added.Parents, n.ref)
			}
		}
	}
	return n
}
