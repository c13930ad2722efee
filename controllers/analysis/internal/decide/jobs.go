package decide

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (d *decision) job(name string) *batchv1.Job {
	if i := slices.IndexFunc(d.Jobs, func(job *batchv1.Job) bool { return job.Name == name }); i >= 0 {
		return d.Jobs[i]
	}
	return nil
}

// followJob returns the state of the Job that a measurement waits for.
func (d *decision) followJob(measurement *v1alpha1.Measurement) (v1alpha1.AnalysisPhase, string) {
	name := measurement.Metadata[keyJobName]
	job := d.job(name)
	if job == nil {
		return v1alpha1.AnalysisPhaseError, fmt.Sprintf("Job %q is not in the run's namespace; it may have been deleted", name)
	}
	if phase, message, at := outcome(job); phase.Completed() {
		// A pause counts the time that was measured, and a fleet that was down learns of the end late.
		if !at.IsZero() && at.Time.Before(d.now) {
			measurement.FinishedAt = &at
		}
		return phase, message
	}
	for _, pod := range d.Pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			// The kubelet's own message is left out: it quotes the image, which may hold a Secret.
			switch reason := ptr.Deref(container.State.Waiting, corev1.ContainerStateWaiting{}).Reason; reason {
			case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
				if metav1.IsControlledBy(&pod, job) {
					return v1alpha1.AnalysisPhaseInconclusive, fmt.Sprintf("container %s of pod %s cannot start: %s", container.Name, pod.Name, reason)
				}
			}
		}
	}
	// A Job's status does not tell of an image that cannot be pulled, so its pods are looked at, less and less often.
	if WaitsForPods(job) {
		d.Within(min(max(d.now.Sub(job.CreationTimestamp.Time)/4, time.Second), 30*time.Second))
	}
	return v1alpha1.AnalysisPhaseRunning, ""
}

func outcome(job *batchv1.Job) (_ v1alpha1.AnalysisPhase, message string, at metav1.Time) {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return v1alpha1.AnalysisPhaseSuccessful, "", condition.LastTransitionTime
		case condition.Type == batchv1.JobFailed:
			return v1alpha1.AnalysisPhaseFailed, condition.Reason, condition.LastTransitionTime
		}
	}
	return v1alpha1.AnalysisPhaseRunning, "", at
}

// WaitsForPods reports a Job with a pod that is not ready.
func WaitsForPods(job *batchv1.Job) bool { return job.Status.Active > ptr.Deref(job.Status.Ready, 0) }

// AwaitedJobs names the Jobs whose outcome a run has yet to record.
func AwaitedJobs(run *v1alpha1.AnalysisRun) (names []string) {
	for name, measurement := range recordedJobs(&run.Status) {
		if measurement.FinishedAt == nil && !run.Status.Phase.Completed() {
			names = append(names, name)
		}
	}
	return names
}

func recordedJobs(status *v1alpha1.AnalysisRunStatus) map[string]v1alpha1.Measurement {
	recorded := map[string]v1alpha1.Measurement{}
	for _, result := range status.MetricResults {
		for _, measurement := range result.Measurements {
			if name := measurement.Metadata[keyJobName]; name != "" {
				recorded[name] = measurement
			}
		}
	}
	return recorded
}

// cleanUpJobs also removes a Job whose creation landed after its replica had lost the run.
func (d *decision) cleanUpJobs() {
	recorded := recordedJobs(d.Status)
	for _, job := range d.Jobs {
		measurement, known := recorded[job.Name]
		switch {
		case job.DeletionTimestamp != nil:
		case !known:
			d.After(plan.Delete{Object: job}, "no measurement in the status refers to it")
		case measurement.Phase == v1alpha1.AnalysisPhaseInconclusive, measurement.FinishedAt == nil && d.Status.Phase.Completed():
			d.After(plan.Delete{Object: job}, "it was cut short, or cannot start")
		case measurement.FinishedAt != nil && job.Annotations[annotationTTL] != "":
			expiring := job.DeepCopy()
			if seconds, err := strconv.ParseUint(job.Annotations[annotationTTL], 10, 31); err == nil {
				expiring.Spec.TTLSecondsAfterFinished = new(int32(seconds))
			}
			delete(expiring.Annotations, annotationTTL)
			d.After(plan.Patch{From: job, To: expiring}, "its outcome is in the status, so its TTL may begin")
		}
	}
}
