// Package traffic makes a Rollout's routers send each share of requests where a Split says.
//
// Applying a Split is declarative: each route object is read from the cache, changed in memory, and
// written by compare-and-swap only if it differs. A router touches only its own Rollout's part of an
// object, so Rollouts on different replicas can share one.
package traffic

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Split says where a Rollout's traffic should go. Stable gets what the others leave.
type Split struct {
	// Weight is the canary's share, out of maxTrafficWeight.
	Weight int32
	// CanaryHash and StableHash select the pods of Istio subsets.
	CanaryHash, StableHash string
	// StablePingPong is the ping-pong Service that is the stable one.
	StablePingPong v1alpha1.PingPongType
	// Experiments are the Services of a running experiment that get a share.
	Experiments []v1alpha1.WeightDestination
	// Steps are those reached so far. The header and mirror routes that they leave exist, and no others.
	Steps []v1alpha1.CanaryStep
}

// A router is one way to split traffic, as one Rollout configures it.
type router interface {
	// validate checks the configuration alone.
	validate(canary *v1alpha1.CanaryStrategy, path *field.Path) field.ErrorList
	supports(feature) bool
	// objects returns what route writes to.
	objects(ctx context.Context, e *editor, p plan) ([]Ref, error)
	// route brings the router's objects in line with the plan.
	route(ctx context.Context, e *editor, p plan) error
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

// Routers changes the route objects of Rollouts.
type Routers struct {
	// Shared names the namespaces whose routes a Rollout of any namespace may edit. "*" stands for all.
	Shared []string

	client client.Client
	track  func(context.Context, client.ObjectKey, client.Object) error
}

// New returns Routers that read through track, which caches and wakes the Rollout on a change.
func New(c client.Client, track func(context.Context, client.ObjectKey, client.Object) error) *Routers {
	return &Routers{client: c, track: track}
}

// Check reports route objects that are missing or do not fit a Rollout that has passed Validate. It writes nothing.
func (r *Routers) Check(ctx context.Context, ro *v1alpha1.Rollout) (field.ErrorList, error) {
	var errs field.ErrorList
	for _, router := range routersOf(ro) {
		p := plan{rollout: ro, Split: Split{StablePingPong: ro.Status.Canary.StablePingPong}}
		err := router.route(ctx, &editor{Routers: r, dryRun: true}, p)
		if m, ok := errors.AsType[misfit](err); ok {
			errs = append(errs, field.Invalid(router.path, field.OmitValueType{}, m.Error()))
		} else if err != nil {
			return nil, err
		}
	}
	return errs, nil
}

// Apply makes every router carry out the split, and returns the objects that it wrote as Kind/name.
// It goes on after a failure: on an abort, one broken route must not keep the others on the canary. A split that
// leaves all traffic on the stable side is carried out even for a Rollout that is invalid, or whose routes do not fit.
func (r *Routers) Apply(ctx context.Context, ro *v1alpha1.Rollout, split Split) ([]string, error) {
	e, p := &editor{Routers: r}, plan{rollout: ro, Split: split}
	if len(Validate(ro)) > 0 {
		p.Steps = nil
	}
	err := e.route(ctx, p)
	if p.diverts() {
		return e.written, err
	}
	if !p.promoted() && (err != nil || len(e.done) == 0 || len(Recorded(ro)) > 0) {
		err = errors.Join(err, e.withdraw(ctx, ro))
	}
	return e.written, withoutMisfits(err)
}

func (e *editor) route(ctx context.Context, p plan) error {
	v := validator{canary: p.canary(), routers: routersOf(p.rollout)}
	if len(v.routers) == 0 {
		return nil
	}
	if v.routing(v.canary.TrafficRouting); len(v.errs) > 0 {
		return misfit{v.errs.ToAggregate()}
	}
	var errs []error
	for _, router := range v.routers {
		errs = append(errs, router.route(ctx, e, p))
	}
	return errors.Join(errs...)
}

// plan is a Split with the Rollout that it belongs to.
type plan struct {
	Split
	rollout *v1alpha1.Rollout
}

func (p plan) canary() *v1alpha1.CanaryStrategy { return p.rollout.Spec.Strategy.Canary }

func (p plan) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.rollout.Namespace, Name: name}
}

// diverts reports whether any request goes elsewhere than to the stable side.
func (p plan) diverts() bool {
	return p.Weight > 0 || len(p.Experiments) > 0 || len(p.managedRoutes()) > 0
}

// promoted reports that the canary has become the stable revision, so that the old stable side is no place to fall back to.
func (p plan) promoted() bool { return p.CanaryHash != "" && p.CanaryHash == p.StableHash }

// stableWeight is what the canary and the experiments leave.
func (p plan) stableWeight() int32 {
	rest := ptr.Deref(p.canary().TrafficRouting.MaxTrafficWeight, 100) - p.Weight
	for _, experiment := range p.Experiments {
		rest -= experiment.Weight
	}
	return max(rest, 0)
}

// services names the two Services of a release.
type services struct{ stable, canary string }

// services prefers stableService and canaryService where a Rollout has ping-pong as well.
func (p plan) services() services {
	if c := p.canary(); c.StableService != "" || c.CanaryService != "" {
		return services{c.StableService, c.CanaryService}
	}
	return p.pingPongServices()
}

func (p plan) pingPongServices() services {
	switch c := p.canary(); {
	case c.PingPong == nil:
		return services{c.StableService, c.CanaryService}
	case p.StablePingPong == v1alpha1.PPPing:
		return services{c.PingPong.PingService, c.PingPong.PongService}
	default:
		return services{c.PingPong.PongService, c.PingPong.PingService}
	}
}

// managedRoutes returns the steps whose routes should exist, in the order of trafficRouting.managedRoutes.
// A later step replaces an earlier one of the same name, and removes it if it has no match.
func (p plan) managedRoutes() []v1alpha1.CanaryStep {
	if p.canary() == nil || p.canary().TrafficRouting == nil {
		return nil
	}
	var steps []v1alpha1.CanaryStep
	for _, route := range p.canary().TrafficRouting.ManagedRoutes {
		for _, step := range slices.Backward(p.Steps) {
			if name, matches := routeOf(step); name == route.Name {
				if matches > 0 {
					steps = append(steps, step)
				}
				break
			}
		}
	}
	return steps
}

func (p plan) headerRoutes() []*v1alpha1.SetHeaderRoute {
	var routes []*v1alpha1.SetHeaderRoute
	for _, step := range p.managedRoutes() {
		if step.SetHeaderRoute != nil {
			routes = append(routes, step.SetHeaderRoute)
		}
	}
	return routes
}

func routeOf(step v1alpha1.CanaryStep) (name string, matches int) {
	switch {
	case step.SetHeaderRoute != nil:
		return step.SetHeaderRoute.Name, len(step.SetHeaderRoute.Match)
	case step.SetMirrorRoute != nil:
		return step.SetMirrorRoute.Name, len(step.SetMirrorRoute.Match)
	}
	return "", 0
}

// replaceOwn swaps the items that are ours for wanted, and puts them where the first one was, else at the
// given index. Moving them there every time would make two Rollouts reorder a shared list for ever.
func replaceOwn[T any](items []T, ours func(T) bool, wanted []T, at int) []T {
	if first := slices.IndexFunc(items, ours); first >= 0 {
		at = first
	}
	return slices.Insert(slices.DeleteFunc(slices.Clone(items), ours), at, wanted...)
}
