package decide

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// AnnotationServices lists on a Rollout the Services that it has taken, so that it can give back one that it stops naming.
const AnnotationServices = "flotilla.dev/services"

// annotate keeps the Rollout's own annotations current.
func (p *pass) annotate() {
	routes := p.releaseRoutes()
	for name := range strings.SplitSeq(p.Rollout.Annotations[AnnotationServices], ",") {
		if name != "" && p.Services[name] == nil {
			p.doQuietly(ReleaseService{Name: name})
		}
	}
	want := map[string]string{
		v1alpha1.AnnotationRevision:           p.current.Annotations[v1alpha1.AnnotationRevision],
		v1alpha1.AnnotationWorkloadGeneration: "",
		traffic.AnnotationRoutes:              routes,
		AnnotationServices:                    strings.Join(slices.Sorted(maps.Keys(p.Services)), ","),
	}
	if p.Workload != nil {
		want[v1alpha1.AnnotationWorkloadGeneration] = strconv.FormatInt(p.Workload.Generation, 10)
	}
	p.Status.WorkloadObservedGeneration = want[v1alpha1.AnnotationWorkloadGeneration]
	maps.DeleteFunc(want, func(key, value string) bool { return p.Rollout.Annotations[key] == value })
	if len(want) > 0 {
		p.doQuietly(Annotate{Annotations: want})
	}
}

// point makes a Service select a revision. An empty name stands for a Service that the strategy does without.
func (p *pass) point(name string, to *set) {
	if p.selects(name, to) || p.Services[name] == nil {
		return
	}
	p.do(SwitchService{Service: p.Services[name], Hash: to.hash}, v1alpha1.ReasonSwitchService,
		"Switched selector for service '%s' from '%s' to '%s'", name, p.selected[name], to.hash)
	p.selected[name] = to.hash
}

// pointIfServing waits for a pod to send the traffic to.
func (p *pass) pointIfServing(name string, to *set) {
	if p.replicas == 0 || to.serving() > 0 && (p.selected[name] != "" || p.takesOver(to)) {
		p.point(name, to)
	}
}

// takesOver reports whether a Service or subset that selects no revision yet may select this one. It may be serving
// pods from elsewhere, so it waits for all of the revision's. It waits less if it would reach unproven pods meanwhile.
func (p *pass) takesOver(s *set) bool {
	if s.serving() >= max(s.size(), 1) {
		return true
	}
	return s == p.stable && p.stableTakesAll() && slices.ContainsFunc(p.sets, func(other *set) bool {
		return other != s && other.size() > 0 && (p.givenUp(other) || !p.workloadHasPods())
	})
}

// missing reports whether a Service that the strategy names cannot be used.
func (p *pass) missing(name string) bool { return name != "" && p.Services[name] == nil }

func (p *pass) selects(name string, s *set) bool { return name == "" || p.selected[name] == s.hash }

// unused returns the old ReplicaSets that still have pods and that neither a route nor the named Services lead to.
func (p *pass) unused(services ...string) []*set {
	weights := p.Status.Canary.Weights
	return slices.DeleteFunc(p.old(), func(s *set) bool {
		return s.size() == 0 ||
			weights != nil && (weights.Canary.PodTemplateHash == s.hash || weights.Stable.PodTemplateHash == s.hash) ||
			slices.ContainsFunc(services, func(name string) bool { return p.selected[name] == s.hash })
	})
}
