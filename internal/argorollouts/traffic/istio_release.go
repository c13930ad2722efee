package traffic

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

func releaseRoutes(spec node, added *additions) {
	spec.setList("http", slices.DeleteFunc(spec.list("http"), func(route node) bool { return addedRoute(added, route) }))
	editShares(spec, func(s shares) []node { return s.released(added) })
}

// addedRoute knows a header or mirror route of the Rollout by its name, its shape and its canary.
func addedRoute(added *additions, route node) bool {
	s := istioShares("http", route)
	return added.ours(routeEntry(route.text("name"))) && route["match"] != nil && (len(s.list) == 1 || route["mirror"] != nil) &&
		added.hadPair(func(p pair) bool { return s.find(p.canary) != nil })
}

// editShares replaces the destinations of every route.
func editShares(spec node, change func(shares) []node) {
	for _, protocol := range []string{"http", "tls", "tcp"} {
		for _, route := range spec.list(protocol) {
			route.setList("route", change(istioShares(protocol, route)))
		}
	}
}

func istioShares(protocol string, route node) shares {
	return shares{list: route.list("route"), route: routeID(protocol, route), is: func(share node, name string) bool {
		destination := share.child("destination")
		service, subset, bySubset := strings.Cut(name, "/")
		return serviceOf(destination.text("host")) == service && (!bySubset || destination.text("subset") == subset)
	}}
}

// routeID tells routes apart as a Rollout does: by name, or by port and SNI hosts.
func routeID(protocol string, route node) string {
	if protocol == "http" {
		return "http/" + route.text("name")
	}
	var port int64
	if matches := route.list("match"); len(matches) > 0 {
		port = matches[0].number("port")
	}
	return strings.Join(append([]string{protocol, fmt.Sprint(port)}, sets.List(sniHosts(route))...), "/")
}
