package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const timedOut = "Timeout"

// Attempt returns the pod and the Secret of the in-flight synthesis. Each is nil if it is missing, or no longer needed.
func (o Observed) Attempt() (pod *corev1.Pod, secret *corev1.Secret) {
	inFlight := o.Composition.Status.InFlightSynthesis
	if eno.Running(inFlight) {
		return named(o.Pods, attemptName(inFlight)), named(o.Secrets, attemptName(inFlight))
	}
	// The pod of a failed command has ended, and is kept for its log until the next attempt.
	if message, failed := eno.Failure(inFlight); failed && !strings.HasPrefix(message, timedOut) && o.Composition.DeletionTimestamp == nil {
		pod = named(o.Pods, attemptName(inFlight))
	}
	return pod, nil
}

func named[T client.Object](objects []T, name string) (found T) {
	if i := slices.IndexFunc(objects, func(object T) bool { return object.GetName() == name }); i >= 0 {
		found = objects[i]
	}
	return found
}

func (d *decision) deleteOldAttempts() error {
	pod, secret := d.Attempt()
	return cmp.Or(deleteAllBut(d, d.Pods, pod), deleteAllBut(d, d.Secrets, secret))
}

func deleteAllBut[T client.Object](d *decision, objects []T, kept client.Object) error {
	for _, object := range objects {
		if client.Object(object) == kept || object.GetDeletionTimestamp() != nil {
			continue
		}
		if err := d.require(plan.Delete{Object: object}, "its synthesis has ended"); err != nil {
			return err
		}
	}
	return nil
}

// run takes the in-flight synthesis one step further.
func (d *decision) run() error {
	record := d.Status.InFlightSynthesis
	pod, secret := d.Attempt()
	switch late := d.Reached(d.deadline(record), d.now); {
	case pod != nil && imageOf(pod) != d.Synthesizer.Spec.Image:
		d.supersede("the Synthesizer's image has changed")
	// An outcome counts even after the deadline: it may only have waited for this slot's next owner.
	case d.Output != nil:
		return d.collect()
	case late:
		cause := problemOf(pod)
		if last := d.Status.Simplified; pod == nil && last != nil {
			cause = last.Error // why the pod could not be created
		}
		d.fail("it has timed out", strings.TrimSuffix(fmt.Sprintf("%s after %s: %s", timedOut, d.timeout(), cause), ": "))
	case pod != nil && pod.Status.Phase == corev1.PodFailed:
		d.fail("its pod has failed", "the pod failed: "+cmp.Or(problemOf(pod), "no reason was given"))
	case pod != nil:
		d.remark = cmp.Or(problemOf(pod), d.remark)
	case eno.Behind(record, d.Synthesizer):
		d.supersede("the Synthesizer changed before the pod was created")
	case secret == nil:
		return d.createSecretAndPod()
	default:
		return d.createPod()
	}
	return nil
}

// createSecretAndPod names both for the synthesis, so neither is made twice.
func (d *decision) createSecretAndPod() error {
	if d.StepErr != nil {
		return d.StepErr
	}
	// If a crash keeps the record from catching up with this read, that costs one more synthesis at most.
	d.Inputs, d.Status.InFlightSynthesis.InputRevisions = d.StdinRevisions, d.StdinRevisions
	switch {
	case d.inputsUnfit() != nil:
		d.supersede("its inputs are now missing or mismatched")
		return nil
	case d.StdinTooLarge != nil:
		d.fail("its inputs are too large", "the inputs are "+d.StdinTooLarge.Error())
		return nil
	}
	secret := &corev1.Secret{ObjectMeta: d.attemptMeta(), Data: d.Stdin}
	if err := d.require(plan.Create{Object: secret}, "the synthesis' pod reads its inputs from it"); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return d.createPod()
}

func (d *decision) createPod() error {
	err := d.require(plan.Create{Object: d.newPod()}, "the synthesis has no pod to run Synthesizer "+d.Synthesizer.Name)
	if apierrors.IsInvalid(err) {
		d.fail("its pod is invalid", err.Error())
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}

// collect stores a good output in slices and puts it in force.
func (d *decision) collect() (err error) {
	status := d.Status
	record := *status.InFlightSynthesis
	record.Results = d.Output.Results
	if _, failed := eno.Failure(&record); failed {
		d.failWith("its pod has delivered an error in place of an output", record.Results)
		return nil
	}
	if record.ResourceSlices, err = d.createSlices(d.Output.Slices(d.Composition.Name, record.UUID, d.InForce)); err != nil {
		return err
	}
	record.Synthesized = &metav1.Time{Time: d.now}
	status.PreviousSynthesis, status.CurrentSynthesis, status.InFlightSynthesis = status.CurrentSynthesis, &record, nil
	d.remark = ""
	d.After(Ended{record.UUID, "succeeded"}, "its output is stored")
	return nil
}

// supersede gives the in-flight synthesis up, which is no failure.
func (d *decision) supersede(reason string) {
	record := d.Status.InFlightSynthesis
	record.Canceled = &metav1.Time{Time: d.now}
	d.After(Ended{record.UUID, "superseded"}, reason)
}

// fail takes a reason for the log apart from the message, which may be in a synthesizer's own words.
func (d *decision) fail(reason, message string) {
	d.failWith(reason, resource.Failed(message).Results)
}

func (d *decision) failWith(reason string, results []enov1.Result) {
	record := d.Status.InFlightSynthesis
	record.Canceled, record.Results = &metav1.Time{Time: d.now}, results
	message, _ := eno.Failure(record)
	d.Add(plan.Action{Change: Ended{record.UUID, "failed"}, Reason: reason, Event: plan.Event{Warning: true, Reason: "SynthesisFailed", Message: message}})
}
