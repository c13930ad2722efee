package application

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// withoutOwnAddresses takes out of a Service's manifest the addresses and node ports that the live Service holds.
// The server would refuse a dry run of its creation for those, and check nothing else.
func withoutOwnAddresses(desired, live *unstructured.Unstructured) *unstructured.Unstructured {
	if apply.KeyOf(desired).GroupKind().String() != "Service" {
		return desired
	}
	stripped := desired.DeepCopy()
	spec, _ := stripped.Object["spec"].(map[string]any)
	old, _ := live.Object["spec"].(map[string]any)
	held := append(addressesIn(old), old["healthCheckNodePort"])
	for _, port := range portsIn(old) {
		held = append(held, port["nodePort"])
	}
	foreign := func(value any) bool { return value == "None" || !slices.Contains(held, value) }
	// A field that the new type or family does not allow must stay, to be refused.
	kind, families := spec["type"], spec["ipFamilies"]
	if kind != "ExternalName" && (families == nil || reflect.DeepEqual(families, old["ipFamilies"])) && !slices.ContainsFunc(addressesIn(spec), foreign) {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	if kind == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" && !foreign(spec["healthCheckNodePort"]) {
		delete(spec, "healthCheckNodePort")
	}
	for _, port := range portsIn(spec) {
		if (kind == "NodePort" || kind == "LoadBalancer") && !foreign(port["nodePort"]) {
			delete(port, "nodePort")
		}
	}
	return stripped
}

func addressesIn(spec map[string]any) []any {
	all, _ := spec["clusterIPs"].([]any)
	if first, _ := spec["clusterIP"].(string); first != "" {
		return append([]any{first}, all...)
	}
	return slices.Clone(all)
}

func portsIn(spec map[string]any) (ports []map[string]any) {
	list, _ := spec["ports"].([]any)
	for _, item := range list {
		if port, ok := item.(map[string]any); ok {
			ports = append(ports, port)
		}
	}
	return ports
}
