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

// grower builds one tree.
type grower struct {
	*Snapshot
	family family
	nodes  []*node
	byUID  map[types.UID]*node
}

func (s *Snapshot) tree(ctx context.Context) tree {
	g := &grower{Snapshot: s, family: newFamily(s.Cluster), byUID: map[types.UID]*node{}}
	for _, item := range s.Items {
		if item.Live != nil {
			g.add(ctx, item.Live, "")
		} else if !item.Hook {
			g.nodes = append(g.nodes, &node{ref: refOf(item.Ref, ""), Health: &v1alpha1.HealthStatus{Status: v1alpha1.HealthMissing}})
		}
	}
	t := tree{Nodes: g.nodes}
	for _, key := range s.Orphans {
		t.Orphaned = append(t.Orphaned, refOf(compare.Ref{Key: key}, ""))
	}
	return t
}

// add puts an object and its descendants into the tree. selector, if known, matches the labels of its Pods.
func (g *grower) add(ctx context.Context, obj *unstructured.Unstructured, selector string) *node {
	if known := g.byUID[obj.GetUID()]; known != nil {
		return known
	}
	n := &node{ref: refOf(compare.RefOf(obj), obj.GetUID()), ResourceVersion: obj.GetResourceVersion(), CreatedAt: obj.GetCreationTimestamp()}
	if result, ok := g.Assess(obj); ok {
		n.Health = &v1alpha1.HealthStatus{Status: v1alpha1.HealthStatusCode(result.Status), Message: result.Message}
	}
	n.describe(obj)
	g.nodes, g.byUID[n.UID] = append(g.nodes, n), n

	for _, search := range searchesFor(obj, selector) {
		if g.Subject.Settings.Excluded(search.kind.GroupKind(), g.Subject.Cluster.Server) {
			continue
		}
		children, err := g.family.children(ctx, search, n.UID)
		if err != nil {
			n.Facts = append(n.Facts, fact{"Error", "its " + search.kind.Kind + "s cannot be read: " + err.Error()})
		}
		for _, child := range children {
			if g.Subject.Project.Permit(compare.RefOf(child).Key, g.Subject.Cluster) == nil {
				added := g.add(ctx, child, search.selector)
				added.Parents = append(added.Parents, n.ref)
			}
		}
	}
	return n
}
