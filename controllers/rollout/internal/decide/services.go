package decide

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// AnnotationServices lists on a Rollout the Services that it has taken, so that it can give back one that it stops naming.
const AnnotationServices = "flotilla.dev/services"

// Released returns a Service without a Rollout's selector and mark.
func Released(service *corev1.Service) *corev1.Service {
	service = service.DeepCopy()
	delete(service.Annotations, v1alpha1.AnnotationManagedBy)
	delete(service.Spec.Selector, v1alpha1.LabelPodTemplateHash)
	return service
}

// selectors has the revision that each Service selects, by the Service's name.
type selectors map[string]string

func selectorsOf(services map[string]*corev1.Service) selectors {
	selected := make(selectors, len(services))
	for name, service := range services {
		selected[name] = service.Spec.Selector[v1alpha1.LabelPodTemplateHash]
	}
	return selected
}

// selects is true of the empty name, which stands for a Service that the strategy does without.
func (sel selectors) selects(name string, s *replicaSet) bool {
	return name == "" || sel[name] == s.hash
}

// services points the Services that the strategy names at revisions.
type services struct {
	*release
	usable          map[string]*corev1.Service
	workloadHasPods bool
}

// releaseDropped gives back the Services that the strategy no longer names, and returns the record of the others.
func (svc *services) releaseDropped() string {
	for name := range strings.SplitSeq(svc.rollout.Annotations[AnnotationServices], ",") {
		if svc.missing(name) {
			svc.plan.Before(ReleaseService{Name: name}, "the strategy no longer names it")
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(svc.usable)), ",")
}

func (svc *services) point(name string, to *replicaSet) {
	if svc.selected.selects(name, to) || svc.missing(name) {
		return
	}
	reason := "it is to reach the new revision"
	if to == svc.stable {
		reason = "it is to reach the stable revision"
	} else if to != svc.current {
		reason = "an earlier canary still has traffic"
	}
	svc.plan.Add(plan.Action{
		Change: SwitchService{Service: svc.usable[name], Hash: to.hash}, Reason: reason, BeforeStatus: true,
		Event: eventf(v1alpha1.ReasonSwitchService, "Switched selector for service '%s' from '%s' to '%s'", name, svc.selected[name], to.hash),
	})
	svc.selected[name] = to.hash
}

// pointIfServing waits for a pod to send the traffic to.
func (svc *services) pointIfServing(name string, to *replicaSet) {
	if svc.replicas == 0 || to.serving() > 0 && (svc.selected[name] != "" || svc.takesOver(to)) {
		svc.point(name, to)
	}
}

// takesOver reports whether a Service or subset that selects no revision yet may select this one. It may be serving
// pods from elsewhere, so it waits for all of the revision's. It waits less if it would reach unproven pods meanwhile.
func (svc *services) takesOver(s *replicaSet) bool {
	if s.serving() >= max(s.size(), 1) {
		return true
	}
	return s == svc.stable && svc.stableTakesAll() && slices.ContainsFunc(svc.sets, func(other *replicaSet) bool {
		return other != s && other.size() > 0 && (svc.losesTraffic(other) || !svc.workloadHasPods)
	})
}

// missing reports whether a Service that the strategy names cannot be used.
func (svc *services) missing(name string) bool { return name != "" && svc.usable[name] == nil }

// stableHash is the revision that the stable side selects. An Istio subset that selects none yet may be serving pods
// from elsewhere, and like a Service waits for all of the Rollout's own.
func (svc *services) stableHash() string {
	istio, weights := svc.spec.Strategy.Canary.TrafficRouting.Istio, svc.status.Canary.Weights
	unset := istio != nil && istio.DestinationRule != nil && (weights == nil || weights.Stable.PodTemplateHash == "")
	if unset && svc.replicas > 0 && !svc.takesOver(svc.stable) {
		return ""
	}
	return svc.stable.hash
}

// pingPong returns the Services in the stable and the canary role, if there are any.
func pingPong(r *release) (stable, canary string) {
	switch pair := r.spec.Strategy.Canary.PingPong; {
	case pair == nil:
		return "", ""
	case r.status.Canary.StablePingPong == v1alpha1.PPPing:
		return pair.PingService, pair.PongService
	default:
		return pair.PongService, pair.PingService
	}
}

func pingPongSelecting(r *release, hash string) v1alpha1.PingPongType {
	if pair := r.spec.Strategy.Canary.PingPong; r.selected[pair.PongService] == hash && r.selected[pair.PingService] != hash {
		return v1alpha1.PPPong
	}
	return v1alpha1.PPPing
}
