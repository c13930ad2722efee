package decide

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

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
