// Package traffic works out how a Rollout's route objects must change to send each share of requests where a Split says.
// It does no I/O: package rolloutclient reads the [Objects], and writes each [Edit].
//
// A router touches only its own Rollout's part of an object, so Rollouts on different replicas can share one.
package traffic

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A router is one way to split traffic, as one Rollout configures it.
type router interface {
	// validate checks the configuration alone.
	validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList
	supports(feature) bool
	// objects returns what route writes to.
	objects(o *Objects, d desired) ([]Ref, error)
	// reads returns what else the router needs. It is asked again once that and its objects have been read.
	reads(o *Objects, d desired) []Query
	// route plans the edits that give the router's objects the desired split.
	route(e *Editor, d desired) error
}

// feature is something that only some routers can do, named by the field that asks for it.
type feature string

const (
	headerRoutes      feature = "setHeaderRoute"
	mirrorRoutes      feature = "setMirrorRoute"
	experimentWeights feature = "an experiment's weight"
	pingPong          feature = "pingPong"
	maxWeight         feature = "maxTrafficWeight"
)

// configured is a router with the place of its configuration.
type configured struct {
	router
	path *field.Path
}

func canaryPath() *field.Path  { return field.NewPath("spec", "strategy", "canary") }
func routingPath() *field.Path { return canaryPath().Child("trafficRouting") }

func routersOf(ro *v1alpha1.Rollout) []configured {
	canary := ro.Spec.Strategy.Canary
	if canary == nil || canary.TrafficRouting == nil {
		return nil
	}
	routing, path := canary.TrafficRouting, routingPath()
	var routers []configured
	if routing.Istio != nil {
		routers = append(routers, configured{istio{routing.Istio}, path.Child("istio")})
	}
	if routing.Nginx != nil {
		routers = append(routers, configured{nginx{routing.Nginx}, path.Child("nginx")})
	}
	if routing.ALB != nil {
		routers = append(routers, configured{alb{routing.ALB}, path.Child("alb")})
	}
	if routing.Traefik != nil {
		routers = append(routers, configured{traefik{routing.Traefik}, path.Child("traefik")})
	}
	if config, ok := routing.Plugins[gatewayPlugin]; ok {
		routers = append(routers, configured{newGateway(config), path.Child("plugins").Key(gatewayPlugin)})
	}
	return routers
}

// replaceOwn swaps the items that are ours for wanted, and puts them where the first one was, else at the
// given index. Moving them there every time would make two Rollouts reorder a shared list for ever.
func replaceOwn[T any](items []T, ours func(T) bool, wanted []T, at int) []T {
	if first := slices.IndexFunc(items, ours); first >= 0 {
		at = first
	}
	return slices.Insert(slices.DeleteFunc(slices.Clone(items), ours), at, wanted...)
}
