package traffic

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// virtualService is one edit of one VirtualService.
type virtualService struct {
	config     v1alpha1.IstioVirtualService
	subsets    *v1alpha1.IstioDestinationRule // nil when the split is between hosts
	subsetHost string
	desired    desired
	added      *additions
}

func (v virtualService) edit(spec node) error {
	all := spec.list("http")
	http, err := v.httpRoutes(slices.DeleteFunc(slices.Clone(all), v.isManaged))
	if err != nil {
		return err
	}
	tls, err := pick("tls", spec.list("tls"), v.config.TLSRoutes, func(route node, want v1alpha1.TLSRoute) bool {
		return onPort(route, want.Port) && sniHosts(route).Equal(sets.New(want.SNIHosts...))
	})
	if err != nil {
		return err
	}
	tcp, err := pick("tcp", spec.list("tcp"), v.config.TCPRoutes, func(route node, want v1alpha1.TCPRoute) bool { return onPort(route, want.Port) })
	if err != nil {
		return err
	}
	routes := slices.Concat(http, tls, tcp)
	if len(routes) == 0 {
		return misfitf("it has no http, tls or tcp route")
	}
	var weighed []pair
	for protocol, routes := range map[string][]node{"http": http, "tls": tls, "tcp": tcp} {
		for _, route := range routes {
			weighed = append(weighed, v.pair(protocol, route))
		}
	}
	slices.SortFunc(weighed, func(a, b pair) int { return strings.Compare(a.route, b.route) })
	stale := slices.DeleteFunc(v.added.pairs(), func(had pair) bool { return slices.Contains(weighed, had) })
	editShares(spec, func(s shares) []node { return s.restored(v.added, stale) })
	v.followStable(spec, weighed)
	for _, route := range routes {
		if err := v.weigh(route); err != nil {
			return err
		}
	}
	for _, split := range weighed {
		if v.desired.diverts() {
			v.added.note(split.entry())
		}
	}
	var managed []node
	if len(http) > 0 {
		managed = v.managedRoutes(http[0])
	}
	spec.setList("http", replaceOwn(all, v.isManaged, managed, 0))
	return nil
}

func (v virtualService) pair(protocol string, route node) pair {
	split := pair{services: v.desired.services(), route: routeID(protocol, route)}
	if v.subsets != nil {
		name := func(share node) string {
			return serviceOf(share.child("destination").text("host")) + "/" + share.child("destination").text("subset")
		}
		stable, canary := v.sides(route)
		split.services = services{name(stable), name(canary)}
	}
	return split
}

func (v virtualService) httpRoutes(routes []node) ([]node, error) {
	return pick("http", routes, v.config.Routes, func(route node, name string) bool { return route.text("name") == name })
}

// pick returns the routes that the Rollout asks for. Where it asks for none, there must be no choice.
func pick[T any](protocol string, routes []node, wanted []T, matches func(node, T) bool) ([]node, error) {
	if len(wanted) == 0 {
		if len(routes) > 1 {
			return nil, misfitf("it has %d %s routes, so the Rollout must say which to split", len(routes), protocol)
		}
		return routes, nil
	}
	var picked []node
	for _, want := range wanted {
		found := slices.DeleteFunc(slices.Clone(routes), func(route node) bool { return !matches(route, want) })
		if len(found) == 0 {
			return nil, misfitf("it has no %s route %+v", protocol, want)
		}
		picked = append(picked, found...)
	}
	return picked, nil
}

func onPort(route node, port int64) bool {
	matches := route.list("match")
	if len(matches) == 0 {
		return port == 0
	}
	return !slices.ContainsFunc(matches, func(match node) bool { return match.number("port") != port })
}

func sniHosts(route node) sets.Set[string] {
	hosts := sets.New[string]()
	for _, match := range route.list("match") {
		names, _ := match["sniHosts"].([]any)
		for _, name := range names {
			hosts.Insert(fmt.Sprint(name))
		}
	}
	return hosts
}

func serviceOf(host string) string {
	name, _, _ := strings.Cut(host, ".")
	return name
}

// sides returns a route's stable and canary destinations; either may be nil.
func (v virtualService) sides(route node) (stable, canary node) {
	names := v.desired.services()
	if v.subsets != nil {
		names = services{v.subsets.StableSubsetName, v.subsets.CanarySubsetName}
	}
	for _, share := range route.list("route") {
		name := serviceOf(share.child("destination").text("host"))
		if v.subsets != nil {
			name = share.child("destination").text("subset")
		}
		switch name {
		case names.stable:
			stable = share
		case names.canary:
			canary = share
		}
	}
	return stable, canary
}

// weigh sets a route's weights. Destinations that are not the Rollout's keep theirs, at stable's cost.
func (v virtualService) weigh(route node) error {
	stable, canary := v.sides(route)
	switch names := v.desired.services(); {
	case stable != nil && canary != nil:
	case v.subsets != nil:
		return misfitf("route %q must lead to both subsets, %s and %s", route.text("name"), v.subsets.StableSubsetName, v.subsets.CanarySubsetName)
	default:
		return misfitf("route %q must lead to both Services, %s and %s", route.text("name"), names.stable, names.canary)
	}
	var experiments []node
	stableHost := stable.child("destination").text("host")
	for _, experiment := range v.desired.Experiments {
		v.added.note(serviceEntry(experiment.ServiceName))
		host := experiment.ServiceName + strings.TrimPrefix(stableHost, serviceOf(stableHost))
		experiments = append(experiments, node{"destination": object{"host": host}, "weight": int64(experiment.Weight)})
	}
	isExperiment := func(share node) bool {
		return v.added.ours(serviceEntry(serviceOf(share.child("destination").text("host"))))
	}
	shares := route.list("route")
	foreign := -stable.number("weight") - canary.number("weight")
	for _, share := range shares {
		if !isExperiment(share) {
			foreign += share.number("weight")
		}
	}
	setWeight(canary, int64(v.desired.Weight))
	setWeight(stable, max(int64(v.desired.stableWeight())-foreign, 0))
	route.setList("route", replaceOwn(shares, isExperiment, experiments, len(shares)))
	return nil
}

// setWeight leaves an absent weight, which means 0, as the user wrote it.
func setWeight(share node, weight int64) {
	if share.number("weight") != weight {
		share["weight"] = weight
	}
}

// isManaged goes by destination as well as name, since another Rollout may use the same name here.
func (v virtualService) isManaged(route node) bool {
	name := route.text("name")
	if !v.added.ours(routeEntry(name)) || slices.Contains(v.config.Routes, name) {
		return false
	}
	if len(v.added.pairs()) > 0 && addedRoute(v.added, route) {
		return true
	}
	stable, canary := v.sides(route)
	return slices.ContainsFunc([]node{stable, canary}, func(share node) bool {
		return share != nil && (v.subsets == nil || serviceOf(share.child("destination").text("host")) == serviceOf(v.subsetHost))
	})
}

// managedRoutes builds the header and mirror routes, with the destinations of a route that is already weighed.
func (v virtualService) managedRoutes(weighed node) []node {
	var routes []node
	for _, step := range v.desired.managedRoutes() {
		_, canary := v.sides(weighed.clone())
		name, _ := routeOf(step)
		v.added.note(routeEntry(name))
		route := node{"name": name}
		if header := step.SetHeaderRoute; header != nil {
			route.setList("match", headerMatches(header))
			route.setList("route", []node{{"destination": canary["destination"], "weight": int64(100)}})
		} else {
			route.setList("match", mirrorMatches(step.SetMirrorRoute))
			route["route"], route["mirror"] = weighed.clone()["route"], canary["destination"]
			route["mirrorPercentage"] = object{"value": int64(ptr.Deref(step.SetMirrorRoute.Percentage, 100))}
		}
		routes = append(routes, route)
	}
	return routes
}

// headerMatches lets any one of the headers select the route.
func headerMatches(route *v1alpha1.SetHeaderRoute) []node {
	var matches []node
	for _, match := range route.Match {
		matches = append(matches, node{"headers": object{match.HeaderName: stringMatch(*match.HeaderValue)}})
	}
	return matches
}

func mirrorMatches(route *v1alpha1.SetMirrorRoute) []node {
	var matches []node
	for _, match := range route.Match {
		out, headers := node{}, object{}
		if match.Method != nil {
			out["method"] = stringMatch(*match.Method)
		}
		if match.Path != nil {
			out["uri"] = stringMatch(*match.Path)
		}
		for name, value := range match.Headers {
			headers[name], out["headers"] = stringMatch(value), headers
		}
		matches = append(matches, out)
	}
	return matches
}

func stringMatch(match v1alpha1.StringMatch) object {
	out := object{}
	for kind, value := range map[string]string{"exact": match.Exact, "prefix": match.Prefix, "regex": match.Regex} {
		if value != "" {
			out[kind] = value
		}
	}
	return out
}
