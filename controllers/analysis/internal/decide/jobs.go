package decide

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// AnnotationTTL holds a Job's ttlSecondsAfterFinished until its outcome is in the run's status.
// A Job that went before then would be missing evidence, or be started again.
const AnnotationTTL = "flotilla.dev/ttl-seconds-after-finished"

const (
	keyJobName      = "job-name"
	keyJobNamespace = "job-namespace"
)

// NewJob returns a task's Job, from its metric with the arguments filled in.
func NewJob(run *v1alpha1.AnalysisRun, task Task, template *v1alpha1.JobMetric) *batchv1.Job {
	mark := labels.Set{v1alpha1.LabelAnalysisRunUID: string(run.UID)}
	job := &batchv1.Job{Spec: *template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Name: task.Job, Namespace: run.Namespace, Labels: labels.Merge(template.Metadata.Labels, mark),
		Annotations: labels.Merge(template.Metadata.Annotations, labels.Set{
			v1alpha1.AnnotationAnalysisRunName:       run.Name,
			v1alpha1.AnnotationAnalysisRunNamespace:  run.Namespace,
			v1alpha1.AnnotationAnalysisRunMetricName: task.Metric.Name,
		}),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(run, v1alpha1.GroupVersion.WithKind("AnalysisRun"))},
	}}
	job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, mark)
	if ttl := job.Spec.TTLSecondsAfterFinished; ttl != nil {
		job.Annotations[AnnotationTTL], job.Spec.TTLSecondsAfterFinished = strconv.Itoa(int(*ttl)), nil
	}
	return job
}

// nextJob names the Job of a metric's next attempt as Argo Rollouts would, unless that name is invalid or could be another metric's.
func (p *pass) nextJob(m analysisrun.Metric) string {
	if m.Spec.Provider.Job == nil {
		return ""
	}
	prefix, suffix := string(p.Run.UID)+".", fmt.Sprintf(".%d", p.next(m).Number)
	room := validation.LabelValueMaxLength - len(prefix) - len(suffix)
	middle := m.Name[:min(len(m.Name), room)]
	shared := len(middle) == room && slices.ContainsFunc(p.metrics, func(other analysisrun.Metric) bool {
		return other.Name != m.Name && strings.HasPrefix(other.Name, middle)
	})
	if shared || len(validation.IsDNS1123Subdomain(middle)) > 0 {
		hash := fnv.New64a()
		hash.Write([]byte(m.Name))
		middle = strconv.FormatUint(hash.Sum64(), 36)
	}
	return prefix + middle + suffix
}

func (p *pass) job(name string) *batchv1.Job {
	if i := slices.IndexFunc(p.Jobs, func(job *batchv1.Job) bool { return job.Name == name }); i >= 0 {
		return p.Jobs[i]
	}
	return nil
}

// startedJob finds the Job of a metric's next attempt, whichever replica started it.
func (p *pass) startedJob(m analysisrun.Metric) (v1alpha1.Measurement, bool) {
	job := p.job(p.nextJob(m))
	if job == nil {
		return v1alpha1.Measurement{}, false
	}
	return v1alpha1.Measurement{
		Phase: v1alpha1.AnalysisPhaseRunning, StartedAt: job.CreationTimestamp.DeepCopy(),
		Metadata: map[string]string{keyJobName: job.Name, keyJobNamespace: job.Namespace},
	}, true
}

// followJob returns the state of the Job that a measurement waits for.
func (p *pass) followJob(measurement *v1alpha1.Measurement) (v1alpha1.AnalysisPhase, string) {
	name := measurement.Metadata[keyJobName]
	job := p.job(name)
	if job == nil {
		return v1alpha1.AnalysisPhaseError, fmt.Sprintf("Job %q is not in the run's namespace; it may have been deleted", name)
	}
	if phase, message, at := outcome(job); phase.Completed() {
		// A pause counts the time that was measured, and a fleet that was down learns of the end late.
		if !at.IsZero() && at.Time.Before(p.now) {
			measurement.FinishedAt = &at
		}
		return phase, message
	}
	for _, pod := range p.Pods {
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
		alarm.Within(&p.Again, min(max(p.now.Sub(job.CreationTimestamp.Time)/4, time.Second), 30*time.Second))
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

// sweepJobs also removes a Job whose creation landed after its replica had lost the run.
func (p *pass) sweepJobs() {
	recorded := recordedJobs(&p.Status)
	for _, job := range p.Jobs {
		measurement, known := recorded[job.Name]
		switch {
		case job.DeletionTimestamp != nil:
		case !known, measurement.Phase == v1alpha1.AnalysisPhaseInconclusive, measurement.FinishedAt == nil && p.Status.Phase.Completed():
			p.DeleteJobs = append(p.DeleteJobs, job)
		case measurement.FinishedAt != nil && job.Annotations[AnnotationTTL] != "":
			p.ExpireJobs = append(p.ExpireJobs, job)
		}
	}
}
