package analysis

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

func (r *reconciler) observe(ctx context.Context, run *v1alpha1.AnalysisRun, tried plan.Outcomes) (o decide.Observed, err error) {
	o = decide.Observed{Run: run, Tried: tried, WasQuarantined: run.Status.Message == shard.QuarantineMessage}
	o.Finished, o.Running = r.queries.Observe(run)
	if o.Jobs, err = r.jobs.Of(run); err != nil {
		return o, err
	}
	waiting := false
	for _, name := range decide.AwaitedJobs(run) {
		if i := slices.IndexFunc(o.Jobs, func(job *batchv1.Job) bool { return job.Name == name }); i >= 0 {
			waiting = waiting || decide.WaitsForPods(o.Jobs[i])
			continue
		}
		// A Job that Argo Rollouts has only just made may not have reached any cache.
		job := &batchv1.Job{}
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: name}, job); client.IgnoreNotFound(err) != nil {
			return o, err
		}
		if metav1.IsControlledBy(job, run) {
			o.Jobs = append(o.Jobs, job)
		}
	}
	if waiting {
		// From the API server's cache, as a late answer only means another look.
		var pods corev1.PodList
		err = r.client.List(ctx, &pods, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
			client.InNamespace(run.Namespace), client.MatchingLabels{v1alpha1.LabelAnalysisRunUID: string(run.UID)})
		o.Pods = pods.Items
	}
	return o, err
}
