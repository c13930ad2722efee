package deletion

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// index is what guards ask about the Application's other objects. Most comparisons never need it.
type index struct {
	wantedByUID map[types.UID]apply.Key
	// seen holds the live objects, and contents those of each namespace that are not going, without an Order.
	seen     map[apply.Key]bool
	contents map[string][]Request
	// missing holds, without their namespaces, the manifests that have no live object.
	missing map[apply.Key]bool
	// users holds a manifest for each Namespace, claim and volume that the manifests use.
	users        map[apply.Key]apply.Key
	statefulSets []apply.Key
	// dependents holds, for an owner, an object that must outlive its prune or its cascade.
	dependents map[ownership]apply.Key
	// confirm holds the objects whose deletion must be confirmed, going by the status.
	confirm map[apply.Key]bool
}

type ownership struct {
	owner types.UID
	cause Cause
}

func (g *Guards) indexed() *index {
	g.once.Do(func() {
		g.index = index{
			wantedByUID: map[types.UID]apply.Key{}, missing: map[apply.Key]bool{}, users: map[apply.Key]apply.Key{},
			dependents: map[ownership]apply.Key{}, confirm: map[apply.Key]bool{}, seen: map[apply.Key]bool{}, contents: map[string][]Request{},
		}
		for _, r := range g.App.Status.Resources {
			g.index.confirm[keyOf(r)] = r.RequiresDeletionConfirmation
			if is(keyOf(r), kindStatefulSet) {
				g.index.statefulSets = append(g.index.statefulSets, keyOf(r))
			}
		}
		if g.Objects != nil {
			for desired, live := range g.Objects {
				g.index.add(desired, live)
			}
		}
	})
	return &g.index
}

func (x *index) add(desired, live *unstructured.Unstructured) {
	key := apply.KeyOf(cmp.Or(desired, live))
	if is(key, kindStatefulSet) {
		x.statefulSets = append(x.statefulSets, key)
	}
	if live != nil {
		x.addOwners(live, desired != nil)
		if x.seen[key] = true; key.Namespace != "" && live.GetDeletionTimestamp() == nil {
			x.contents[key.Namespace] = append(x.contents[key.Namespace], Request{Live: live, Desired: desired})
		}
	}
	if desired == nil {
		return
	}
	if live == nil {
		x.missing[apply.Key{Group: key.Group, Kind: key.Kind, Name: key.Name}] = true
	} else if uid := live.GetUID(); uid != "" {
		x.wantedByUID[uid] = key
	}
	use := func(used apply.Key) {
		if _, known := x.users[used]; !known && used.Name != "" {
			x.users[used] = key
		}
	}
	use(apply.Key{Kind: kindNamespace, Name: key.Namespace})
	for _, claim := range mountedClaims(desired.Object["spec"]) {
		use(apply.Key{Kind: kindClaim, Namespace: key.Namespace, Name: claim})
	}
	if is(key, kindClaim) {
		volume, _, _ := unstructured.NestedString(cmp.Or(live, desired).Object, "spec", "volumeName")
		use(apply.Key{Kind: kindVolume, Name: volume})
	}
}

func (x *index) addOwners(live *unstructured.Unstructured, inSources bool) {
	for _, owner := range live.GetOwnerReferences() {
		if inSources || signOn(live, "Prune=false") != "" {
			x.dependents[ownership{owner.UID, Prune}] = apply.KeyOf(live)
		}
		if signOn(live, "Delete=false") != "" {
			x.dependents[ownership{owner.UID, Cascade}] = apply.KeyOf(live)
		}
	}
}

// mountedClaims finds the volumes of pod templates at any depth, and so in custom workloads too.
func mountedClaims(value any) (claims []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			claims = append(claims, mountedClaims(item)...)
		}
	case map[string]any:
		if name, ok, _ := unstructured.NestedString(value, "persistentVolumeClaim", "claimName"); ok {
			return []string{name}
		}
		for _, field := range value {
			claims = append(claims, mountedClaims(field)...)
		}
	}
	return claims
}
