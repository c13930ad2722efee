package decide

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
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

// annotationTTL holds a Job's ttlSecondsAfterFinished until its outcome is in the run's status.
// A Job that went before then would be missing evidence, or be started again.
const annotationTTL = "flotilla.dev/ttl-seconds-after-finished"

const (
	keyJobName      = "job-name"
	keyJobNamespace = "job-namespace"
)

// CheckSecrets reads the Secrets that a Job is to refer to. It fails with an [InvalidSecret] for what the user must mend.
type CheckSecrets struct{ Metric analysisrun.Metric }

func (c CheckSecrets) String() string {
	return fmt.Sprintf("check the Secrets of metric %q", c.Metric.Name)
}

// InvalidSecret is a message from which the values of Secrets have been masked.
type InvalidSecret string

func (i InvalidSecret) Error() string { return string(i) }

// nextJob is the Job of a metric's next attempt.
type nextJob struct {
	*decision
	metric metric
	name   string
}

// jobOf names the Job of a metric's next attempt as Argo Rollouts would, unless that name is invalid or could be another metric's.
func (d *decision) jobOf(m metric) nextJob {
	prefix, suffix := string(d.Run.UID)+".", fmt.Sprintf(".%d", m.next().Number)
	room := validation.LabelValueMaxLength - len(prefix) - len(suffix)
	middle := m.Name[:min(len(m.Name), room)]
	shared := len(middle) == room && slices.ContainsFunc(d.metrics, func(other metric) bool {
		return other.Name != m.Name && strings.HasPrefix(other.Name, middle)
	})
	if shared || len(validation.IsDNS1123Subdomain(middle)) > 0 {
		hash := fnv.New64a()
		hash.Write([]byte(m.Name))
		middle = strconv.FormatUint(hash.Sum64(), 36)
	}
	return nextJob{d, m, prefix + middle + suffix}
}

// measurement finds the Job, whichever replica started it, or else the refusal to start it.
func (j nextJob) measurement() (v1alpha1.Measurement, bool) {
	if job := j.job(j.name); job != nil {
		return v1alpha1.Measurement{
			Phase: v1alpha1.AnalysisPhaseRunning, StartedAt: job.CreationTimestamp.DeepCopy(),
			Metadata: map[string]string{keyJobName: job.Name, keyJobNamespace: job.Namespace},
		}, true
	}
	_, err := j.tried()
	_, invalid := errors.AsType[InvalidSecret](err)
	if apierrors.IsAlreadyExists(err) {
		err = fmt.Errorf("%w, and is not this run's", err)
	} else if !invalid && !plan.Refused(err) {
		return v1alpha1.Measurement{}, false
	}
	return v1alpha1.Measurement{Phase: v1alpha1.AnalysisPhaseError, Message: err.Error(), StartedAt: j.stamp()}, true
}

func (j nextJob) start() {
	if tried, err := j.tried(); tried {
		j.Err = errors.Join(j.Err, err) // a passing failure is no measurement
		return
	}
	if slices.ContainsFunc(j.Run.Spec.Args, func(arg v1alpha1.Argument) bool { return arg.ValueFrom != nil }) {
		j.Add(plan.Action{
			Change: CheckSecrets{j.metric.Metric}, Reason: "its Job could not start without them",
			BeforeStatus: true, Concurrent: true, OnFailure: plan.Redecide,
		})
	}
	j.Add(plan.Action{Change: plan.Create{Object: j.build(), IfRoot: plan.Unchanged}, Reason: j.metric.next().String() + " is due", OnFailure: plan.Redecide})
}

// tried reports whether this reconcile has created the Job, or has failed to.
func (j nextJob) tried() (bool, error) {
	for check, err := range plan.Tried[CheckSecrets](j.Tried) {
		if err != nil && check.Metric.Name == j.metric.Name {
			return true, err
		}
	}
	for create, err := range plan.Tried[plan.Create](j.Tried) {
		if create.Object.GetName() == j.name {
			return true, err
		}
	}
	return false, nil
}

func (j nextJob) build() *batchv1.Job {
	run, template := j.Run, j.metric.Spec.Provider.Job
	mark := labels.Set{v1alpha1.LabelAnalysisRunUID: string(run.UID)}
	job := &batchv1.Job{Spec: *template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Name: j.name, Namespace: run.Namespace, Labels: labels.Merge(template.Metadata.Labels, mark),
		Annotations: labels.Merge(template.Metadata.Annotations, labels.Set{
			v1alpha1.AnnotationAnalysisRunName:       run.Name,
			v1alpha1.AnnotationAnalysisRunNamespace:  run.Namespace,
			v1alpha1.AnnotationAnalysisRunMetricName: j.metric.Name,
		}),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(run, v1alpha1.GroupVersion.WithKind("AnalysisRun"))},
	}}
	job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, mark)
	if ttl := job.Spec.TTLSecondsAfterFinished; ttl != nil {
		job.Annotations[annotationTTL], job.Spec.TTLSecondsAfterFinished = strconv.Itoa(int(*ttl)), nil
	}
	return job
}
