// Package decide decides what a Rollout needs next. It is pure: it reads only what it is given and changes none of it.
//
// [Decide] lists the steps in order. Each has a file, and hands a [release] on to the next. Beside that, a step reaches only
// what Decide gives it.
package decide

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Decide plans the next move of a Rollout.
func Decide(o Observed, now time.Time) Plan { return decideWithRoutes(o, o.Routes.Editor(), now) }

func decideWithRoutes(o Observed, editor routeEditor, now time.Time) Plan {
	switch {
	case o.LacksReplicas():
		return defaultReplicas(o.Rollout)
	case len(o.Orphans) > 0:
		return adopt(o.Orphans)
	}
	r := newRelease(o, now)
	services := &services{release: r, usable: o.Services, workloadHasPods: hasPods(o.Workload)}
	routes := &routes{release: r, observed: o.Routes, editor: editor}
	children := newChildren(r, o.Tried)
	analyses := &analyses{release: r, children: children, runs: o.Runs, templates: o.Templates}
	experiments := &experiments{release: r, children: children, all: o.Experiments}
	routing := routing{r, services, routes, experiments}
	progress := &progress{release: r, analyses: analyses}
	report := report{r, services, analyses, progress, o.Routes.Unaccepted}

	if found := (start{release: r, hashes: o.Hashes}).findRevisions(); !found {
		if !r.frozen() {
			report.writeFault()
		}
		if r.status.Abort {
			trimHistory(r, analyses, o.Experiments)
		}
		r.plan.Waiting = report.waiting()
		return r.plan.Plan
	}
	if r.valid() {
		annotateRollout(r, routes.releaseDropped(), services.releaseDropped(), o.Workload)
	}
	applyCommands(r)
	analyses.updateStatuses()
	recountPods(r)
	if r.fault != nil || r.stable == nil {
		abortOnFailure(r, analyses, experiments)
	}
	switch {
	case r.stable == nil:
		serveWithoutStable(r, routing)
	case r.spec.Strategy.Canary != nil:
		canary{r, routing, analyses, experiments}.advance()
	default:
		blueGreen{r, services, analyses}.advance()
	}
	evicted := restartPods(r)
	syncEphemeralMetadata(r)
	progress.track(evicted)
	markReplicaSets(r)
	writeReplicaSets(r)
	report.write()
	trimHistory(r, analyses, o.Experiments)
	scaleWorkload(r, o)
	recordRelease(r)
	children.buildSpecs()
	routes.letAbortProceed()
	r.plan.Waiting = report.waiting()
	return unlessCreateFailed(r.plan.Plan, o)
}

func defaultReplicas(ro *v1alpha1.Rollout) Plan {
	defaulted := ro.DeepCopy()
	defaulted.Spec.Replicas = new(int32(1))
	p := Plan{Repeat: true}
	p.Before(plan.Patch{From: ro, To: defaulted}, "spec.replicas is not set, and the scale subresource needs it")
	return p
}

func adopt(orphans []*appsv1.ReplicaSet) Plan {
	p := Plan{Repeat: true}
	for _, rs := range orphans {
		p.Before(plan.Adopt{Object: rs}, "it is a revision that the Rollout selects and does not control")
	}
	return p
}
