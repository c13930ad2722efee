package traffic

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AnnotationRoutes lists on a Rollout the objects that its routers write to, so that it can give back one that it
// stops naming. It is a stored format: Refs, with commas between them.
const AnnotationRoutes = "flotilla.dev/routes"

const (
	serviceKind         = "Service"
	rolloutKind         = "Rollout"
	ingressKind         = "Ingress"
	virtualServiceKind  = "VirtualService"
	destinationRuleKind = "DestinationRule"
	traefikServiceKind  = "TraefikService"
)

// Kinds returns the kinds that routers write to. One that is listed twice has no version that all clusters serve.
func Kinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		networkingv1.SchemeGroupVersion.WithKind(ingressKind),
		{Group: gatewayGroup, Version: "v1", Kind: "HTTPRoute"},
		{Group: gatewayGroup, Version: "v1", Kind: "GRPCRoute"},
		{Group: gatewayGroup, Version: "v1", Kind: "TCPRoute"},
		{Group: gatewayGroup, Version: "v1alpha2", Kind: "TCPRoute"},
		{Group: gatewayGroup, Version: "v1", Kind: "TLSRoute"},
		{Group: gatewayGroup, Version: "v1alpha2", Kind: "TLSRoute"},
		{Group: "traefik.io", Version: "v1alpha1", Kind: traefikServiceKind},
		{Group: istioGroup, Version: "v1beta1", Kind: virtualServiceKind},
		{Group: istioGroup, Version: "v1beta1", Kind: destinationRuleKind},
	}
}

// A Ref names a route object, or another object that a router reads.
type Ref struct {
	Kind string
	Key  client.ObjectKey
}

func (r Ref) String() string { return r.Kind + "/" + r.Key.String() }

// PinsSubsets reports an object that selects revisions and holds no weight.
func (r Ref) PinsSubsets() bool { return r.Kind == destinationRuleKind }

// Group is empty for a kind that no router writes to.
func (r Ref) Group() string {
	for _, kind := range Kinds() {
		if kind.Kind == r.Kind {
			return kind.Group
		}
	}
	return ""
}

func (r Ref) valid() bool {
	return r.Group() != "" && validName(r.Key)
}

func validName(key client.ObjectKey) bool {
	return len(validation.IsDNS1123Subdomain(key.Name)) == 0 && len(validation.IsDNS1123Label(key.Namespace)) == 0
}

// Recorded returns the objects in a Rollout's AnnotationRoutes.
func Recorded(ro metav1.Object) (refs []Ref) {
	for text := range strings.SplitSeq(ro.GetAnnotations()[AnnotationRoutes], ",") {
		kind, key, _ := strings.Cut(text, "/")
		namespace, name, _ := strings.Cut(key, "/")
		if ref := (Ref{kind, client.ObjectKey{Namespace: namespace, Name: name}}); ref.valid() {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Record returns the value of AnnotationRoutes.
func Record(refs []Ref) string {
	var texts []string
	for _, ref := range refs {
		texts = append(texts, ref.String())
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ",")
}
