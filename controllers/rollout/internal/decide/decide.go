// Package decide decides what a Rollout needs next. It is pure: it reads only what it is given and changes none of it.
//
// [Decide] lists the steps in order. Each has a file, and hands a [release] on to the next.
package decide

import "time"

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
	m := newManaged(r, o, editor)
	progress := &progress{release: r, analyses: m.analyses}
	report := report{release: r, managed: m, progress: progress}

	if found := (start{release: r, hashes: o.Hashes}).findRevisions(); !found {
		if !r.frozen() {
			report.writeFault()
		}
		if r.status.Abort {
			trimHistory(r, m)
		}
		r.plan.Waiting = report.waiting()
		return r.plan.Plan
	}
	if r.valid() {
		annotateRollout(r, m, o.Workload)
	}
	applyCommands(r)
	m.analyses.updateStatuses()
	recountPods(r)
	if r.fault != nil || r.stable == nil {
		abortOnFailure(r, m)
	}
	switch {
	case r.stable == nil:
		serveWithoutStable(r, m)
	case r.spec.Strategy.Canary != nil:
		canary{r, m, routing{r, m}}.advance()
	default:
		blueGreen{r, m}.advance()
	}
	evicted := restartPods(r)
	syncEphemeralMetadata(r)
	progress.track(evicted)
	markReplicaSets(r)
	writeReplicaSets(r)
	report.write()
	trimHistory(r, m)
	scaleWorkload(r, o)
	recordRelease(r)
	m.children.buildSpecs()
	m.routes.letAbortProceed()
	r.plan.Waiting = report.waiting()
	return unlessCreateFailed(r.plan.Plan, o)
}

// managed are the objects, beside its ReplicaSets, that a release changes.
type managed struct {
	services    *services
	routes      *routes
	children    *children
	analyses    *analyses
	experiments *experiments
}

func newManaged(r *release, o Observed, editor routeEditor) managed {
	children := newChildren(r, o.Tried)
	return managed{
		services:    &services{release: r, usable: o.Services, workloadHasPods: hasPods(o.Workload)},
		routes:      &routes{release: r, observed: o.Routes, editor: editor},
		children:    children,
		analyses:    &analyses{release: r, children: children, runs: o.Runs, templates: o.Templates},
		experiments: &experiments{release: r, children: children, all: o.Experiments},
	}
}
