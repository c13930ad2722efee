package decide

import (
	"strconv"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// annotateRollout gives back what the Rollout has stopped naming, and then keeps its own annotations current.
func annotateRollout(r *release, m managed, workload *rolloutspec.Workload) {
	r.status.WorkloadObservedGeneration = ""
	if workload != nil {
		r.status.WorkloadObservedGeneration = strconv.FormatInt(workload.Generation, 10)
	}
	routes, services := m.routes.releaseDropped(), m.services.releaseDropped()
	r.plan.annotate(r.rollout, map[string]string{
		v1alpha1.AnnotationRevision:           r.current.Annotations[v1alpha1.AnnotationRevision],
		v1alpha1.AnnotationWorkloadGeneration: r.status.WorkloadObservedGeneration,
		traffic.AnnotationRoutes:              routes,
		AnnotationServices:                    services,
	}, "the Rollout's revision, or what it names, has changed")
}
