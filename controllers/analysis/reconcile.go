package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/measure"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/status"
	"github.com/flotilla-dev/flotilla/shard"
)

func (r *reconciler) reconcile(ctx context.Context, run *v1alpha1.AnalysisRun) (time.Duration, error) {
	key := client.ObjectKeyFromObject(run)
	if run.DeletionTimestamp != nil {
		r.flights.forget(key)
		return 0, nil
	}
	observed, err := r.observe(ctx, run)
	if err != nil {
		return 0, err
	}
	plan := decide.Decide(observed, time.Now())
	if plan.Status.Message == shard.QuarantineMessage {
		plan.Status.Message = ""
	}
	if plan.Delete {
		return 0, children.DeleteWithPods(ctx, r.client, run)
	}
	if err := status.PatchInline(ctx, r.client, run, run.Status, plan.Status); err != nil {
		return 0, client.IgnoreNotFound(err)
	}

	// These do not depend on each other, so one that keeps failing holds up none of the rest.
	var errs []error
	for _, task := range r.flights.keep(key, run.UID, plan.Tasks) {
		errs = append(errs, r.begin(ctx, run, task))
	}
	for _, job := range plan.DeleteJobs {
		errs = append(errs, children.DeleteWithPods(ctx, r.client, job))
	}
	for _, job := range plan.ExpireJobs {
		errs = append(errs, r.expire(ctx, job))
	}
	r.events.Record(ctx, run, plan.Events...)
	return plan.Again, errors.Join(errs...)
}

func (r *reconciler) observe(ctx context.Context, run *v1alpha1.AnalysisRun) (o decide.Observed, err error) {
	o = decide.Observed{Run: run, Finished: r.flights.finished(run)}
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

// begin starts an attempt. What the user must mend becomes its measurement; a passing failure is returned.
func (r *reconciler) begin(ctx context.Context, run *v1alpha1.AnalysisRun, task decide.Task) error {
	req, fault := r.measurer.Prepare(ctx, r.client, run, task.Metric)
	if errors.Is(fault, measure.ErrUnreadable) {
		return fault
	}
	if fault == nil && task.Job != "" {
		fault = r.createJob(ctx, run, decide.NewJob(run, task, task.Metric.Spec.Provider.Job))
		if !plan.Refused(fault) && !apierrors.IsAlreadyExists(fault) {
			return fault
		}
	}
	r.flights.start(run, task.Attempt, func(ctx context.Context) v1alpha1.Measurement {
		if fault != nil {
			return req.Failure(fault)
		}
		return r.measurer.Take(ctx, req)
	})
	return nil
}

// createJob takes a Job of the run that already has the name for the same attempt. Its arrival in the cache wakes the run.
func (r *reconciler) createJob(ctx context.Context, run *v1alpha1.AnalysisRun, job *batchv1.Job) error {
	if err := children.ParentUnchanged(ctx, r.client, run); err != nil {
		return err
	}
	shard.Inherit(job, run)
	taken := r.client.Create(ctx, job)
	if !apierrors.IsAlreadyExists(taken) {
		return taken
	}
	var existing batchv1.Job
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(job), &existing); err != nil || metav1.IsControlledBy(&existing, run) {
		return err
	}
	return fmt.Errorf("%w, and is not this run's", taken)
}

func (r *reconciler) expire(ctx context.Context, job *batchv1.Job) error {
	before := job.DeepCopy()
	if seconds, err := strconv.ParseUint(job.Annotations[decide.AnnotationTTL], 10, 31); err == nil {
		job.Spec.TTLSecondsAfterFinished = new(int32(seconds))
	}
	delete(job.Annotations, decide.AnnotationTTL)
	return client.IgnoreNotFound(r.client.Patch(ctx, job, client.MergeFrom(before)))
}
