package composition

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/shard"
)

const timedOut = "Timeout"

// observeAttempts finds the in-flight synthesis' pod and Secret, deletes all others, and then settles with the ledger.
func (v *visit) observeAttempts(ctx context.Context) error {
	pods, err := v.pods.Unowned(v.Composition)
	if err != nil {
		return err
	}
	secrets, err := v.secrets.Unowned(v.Composition)
	if err != nil {
		return err
	}
	inFlight := v.Composition.Status.InFlightSynthesis
	// The pod of a failed command has ended, and is kept for its log until the next attempt.
	message, failed := eno.Failure(inFlight)
	keepPod := eno.Running(inFlight) || failed && !strings.HasPrefix(message, timedOut) && v.Composition.DeletionTimestamp == nil

	var (
		stale      []client.Object
		podCreated time.Time
	)
	for _, pod := range pods {
		if pod.CreationTimestamp.After(podCreated) {
			podCreated = pod.CreationTimestamp.Time
		}
		if keepPod && pod.Name == attemptName(inFlight) {
			v.pod = pod
		} else if pod.DeletionTimestamp == nil {
			stale = append(stale, pod)
		}
	}
	for _, secret := range secrets {
		if eno.Running(inFlight) && secret.Name == attemptName(inFlight) {
			v.secret = secret
		} else if secret.DeletionTimestamp == nil {
			stale = append(stale, secret)
		}
	}
	for _, obj := range stale {
		if err := children.Delete(ctx, v.client, obj); err != nil {
			return err
		}
	}
	return v.settle(ctx, podCreated)
}

func (v *visit) settle(ctx context.Context, podCreated time.Time) error {
	var halted bool
	err := v.book.amend(ctx, v.Composition.UID, func(l *ledger.Ledger) {
		before := v.Synthesizer == nil || l.Halted(eno.Revision(v.Synthesizer))
		v.Settle(l, podCreated, v.opts.timeout(v.Synthesizer))
		halted = !before && l.Halted(eno.Revision(v.Synthesizer))
	})
	if err == nil && halted {
		v.metrics.halts.WithLabelValues(v.Synthesizer.Name).Inc()
		v.events.Warning(ctx, v.Synthesizer, "RolloutHalted", fmt.Sprintf("Generation %d failed for %d Compositions, the last being %s",
			v.Synthesizer.Generation, v.opts.FailureLimit, client.ObjectKeyFromObject(v.Composition)))
	}
	return err
}

// run takes the in-flight synthesis one step further.
func (v *visit) run(ctx context.Context) error {
	record, timeout := v.Composition.Status.InFlightSynthesis, v.opts.timeout(v.Synthesizer)
	deadline := decide.Deadline(record, timeout)
	v.wakeAt(deadline)
	var outcome map[string][]byte
	if v.secret != nil {
		outcome = v.secret.Data
	}
	output, delivered := outcome[executor.OutputKey]
	failure, failed := outcome[executor.FailureKey]

	switch {
	case v.pod != nil && imageOf(v.pod) != v.Synthesizer.Spec.Image:
		v.supersede()
	// An outcome counts even after the deadline: it may only have waited for this slot's next owner.
	case failed:
		v.fail(ctx, string(failure))
	case delivered:
		return v.collect(ctx, output)
	case !v.Now.Before(deadline):
		cause := trouble(v.pod)
		if last := v.Composition.Status.Simplified; v.pod == nil && last != nil {
			cause = last.Error // why the pod could not be created
		}
		v.fail(ctx, strings.TrimSuffix(fmt.Sprintf("%s after %s: %s", timedOut, timeout, cause), ": "))
	case v.pod != nil && v.pod.Status.Phase == corev1.PodFailed:
		v.fail(ctx, "the pod failed: "+cmp.Or(trouble(v.pod), "no reason was given"))
	case v.pod != nil:
		v.remark = cmp.Or(trouble(v.pod), v.remark)
	case eno.Behind(record, v.Synthesizer):
		v.supersede()
	default:
		return v.launch(ctx)
	}
	return nil
}

// launch creates the Secret and the pod. Both are named for the synthesis, so neither is made twice.
func (v *visit) launch(ctx context.Context) error {
	if v.secret == nil {
		stdin, revisions, err := v.readInputs(ctx)
		if err != nil {
			return err
		}
		// If a crash keeps the record from catching up with this read, that costs one more synthesis at most.
		if v.Inputs, v.Composition.Status.InFlightSynthesis.InputRevisions = revisions, revisions; v.InputsUnfit() != nil {
			v.supersede()
			return nil
		}
		packed, err := executor.Pack(stdin)
		if err != nil {
			v.fail(ctx, "the inputs are "+err.Error())
			return nil
		}
		secret := &corev1.Secret{ObjectMeta: v.opts.attemptMeta(v.Composition, v.Synthesizer), Data: map[string][]byte{executor.InputKey: packed}}
		shard.Inherit(secret, v.Composition)
		if err := v.client.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	err := v.client.Create(ctx, v.opts.pod(v.Composition, v.Synthesizer))
	if apierrors.IsInvalid(err) {
		v.fail(ctx, err.Error())
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}

// collect stores a good output in slices and puts it in force.
func (v *visit) collect(ctx context.Context, packed []byte) error {
	stdout, err := executor.Unpack(packed)
	if err != nil {
		v.fail(ctx, "unpacking the output: "+err.Error())
		return nil
	}
	output, err := resource.ReadOutput(stdout, v.checker)
	if err != nil {
		v.fail(ctx, err.Error())
		return nil
	}
	status := &v.Composition.Status
	record := status.InFlightSynthesis.DeepCopy()
	record.Results = output.Results
	if _, failed := eno.Failure(record); failed {
		v.failWith(ctx, output.Results)
		return nil
	}
	if record.ResourceSlices, err = v.createSlices(ctx, output.Slices(v.Composition.Name, record.UUID, v.inForce)); err != nil {
		return err
	}
	record.Synthesized = &metav1.Time{Time: v.Now}
	status.PreviousSynthesis, status.CurrentSynthesis, status.InFlightSynthesis = status.CurrentSynthesis, record, nil
	v.remark, v.announce = "", v.metrics.ended.WithLabelValues("succeeded").Inc
	return nil
}

// supersede gives the in-flight synthesis up, which is no failure.
func (v *visit) supersede() {
	v.Composition.Status.InFlightSynthesis.Canceled = &metav1.Time{Time: v.Now}
	v.announce = v.metrics.ended.WithLabelValues("superseded").Inc
}

func (v *visit) fail(ctx context.Context, message string) {
	v.failWith(ctx, []enov1.Result{{Severity: enov1.SeverityError, Message: resource.Clip(message)}})
}

func (v *visit) failWith(ctx context.Context, results []enov1.Result) {
	record := v.Composition.Status.InFlightSynthesis
	record.Canceled, record.Results = &metav1.Time{Time: v.Now}, results
	message, _ := eno.Failure(record)
	v.announce = func() {
		v.metrics.ended.WithLabelValues("failed").Inc()
		v.events.Warning(ctx, v.Composition, "SynthesisFailed", message)
	}
}
