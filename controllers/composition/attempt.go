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
	"github.com/flotilla-dev/flotilla/internal/synthesis"
	"github.com/flotilla-dev/flotilla/internal/synthesis/executor"
	"github.com/flotilla-dev/flotilla/internal/synthesis/ledger"
	"github.com/flotilla-dev/flotilla/shard"
)

const timedOut = "Timeout"

// observeAttempts finds the in-flight synthesis' pod and Secret, deletes all others, and then settles with the ledger.
func (p *pass) observeAttempts(ctx context.Context) error {
	pods, err := p.pods.Unowned(p.Composition)
	if err != nil {
		return err
	}
	secrets, err := p.secrets.Unowned(p.Composition)
	if err != nil {
		return err
	}
	inFlight := p.Composition.Status.InFlightSynthesis
	// The pod of a failed command has ended, and is kept for its log until the next attempt.
	message, failed := synthesis.Failure(inFlight)
	keepPod := synthesis.Running(inFlight) || failed && !strings.HasPrefix(message, timedOut) && p.Composition.DeletionTimestamp == nil

	var (
		stale      []client.Object
		podCreated time.Time
	)
	for _, pod := range pods {
		if pod.CreationTimestamp.After(podCreated) {
			podCreated = pod.CreationTimestamp.Time
		}
		if keepPod && pod.Name == attemptName(inFlight) {
			p.pod = pod
		} else if pod.DeletionTimestamp == nil {
			stale = append(stale, pod)
		}
	}
	for _, secret := range secrets {
		if synthesis.Running(inFlight) && secret.Name == attemptName(inFlight) {
			p.secret = secret
		} else if secret.DeletionTimestamp == nil {
			stale = append(stale, secret)
		}
	}
	for _, obj := range stale {
		if err := p.client.Delete(ctx, obj); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return p.settle(ctx, podCreated)
}

func (p *pass) settle(ctx context.Context, podCreated time.Time) error {
	var halted bool
	err := p.book.amend(ctx, p.Composition.UID, func(l *ledger.Ledger) {
		before := p.Synthesizer == nil || l.Halted(synthesis.Revision(p.Synthesizer))
		p.Settle(l, podCreated, p.opts.timeout(p.Synthesizer))
		halted = !before && l.Halted(synthesis.Revision(p.Synthesizer))
	})
	if err == nil && halted {
		p.metrics.halts.WithLabelValues(p.Synthesizer.Name).Inc()
		p.events.Warning(ctx, p.Synthesizer, "RolloutHalted", fmt.Sprintf("Generation %d failed for %d Compositions, the last being %s",
			p.Synthesizer.Generation, p.opts.FailureLimit, client.ObjectKeyFromObject(p.Composition)))
	}
	return err
}

// run takes the in-flight synthesis one step further.
func (p *pass) run(ctx context.Context) error {
	record, timeout := p.Composition.Status.InFlightSynthesis, p.opts.timeout(p.Synthesizer)
	deadline := decide.Deadline(record, timeout)
	p.wakeAt(deadline)
	var outcome map[string][]byte
	if p.secret != nil {
		outcome = p.secret.Data
	}
	output, delivered := outcome[executor.OutputKey]
	failure, failed := outcome[executor.FailureKey]

	switch {
	case p.pod != nil && imageOf(p.pod) != p.Synthesizer.Spec.Image:
		p.supersede()
	// An outcome counts even after the deadline: it may only have waited for this slot's next owner.
	case failed:
		p.fail(ctx, string(failure))
	case delivered:
		return p.collect(ctx, output)
	case !p.Now.Before(deadline):
		cause := trouble(p.pod)
		if last := p.Composition.Status.Simplified; p.pod == nil && last != nil {
			cause = last.Error // why the pod could not be created
		}
		p.fail(ctx, strings.TrimSuffix(fmt.Sprintf("%s after %s: %s", timedOut, timeout, cause), ": "))
	case p.pod != nil && p.pod.Status.Phase == corev1.PodFailed:
		p.fail(ctx, "the pod failed: "+cmp.Or(trouble(p.pod), "no reason was given"))
	case p.pod != nil:
		p.remark = cmp.Or(trouble(p.pod), p.remark)
	case synthesis.Behind(record, p.Synthesizer):
		p.supersede()
	default:
		return p.launch(ctx)
	}
	return nil
}

// launch creates the Secret and the pod. Both are named for the synthesis, so neither is made twice.
func (p *pass) launch(ctx context.Context) error {
	if p.secret == nil {
		stdin, revisions, err := p.readInputs(ctx)
		if err != nil {
			return err
		}
		// If a crash keeps the record from catching up with this read, that costs one more synthesis at most.
		if p.Inputs, p.Composition.Status.InFlightSynthesis.InputRevisions = revisions, revisions; p.InputsUnfit() != nil {
			p.supersede()
			return nil
		}
		packed, err := executor.Pack(stdin)
		if err != nil {
			p.fail(ctx, "the inputs are "+err.Error())
			return nil
		}
		secret := &corev1.Secret{ObjectMeta: p.opts.attemptMeta(p.Composition, p.Synthesizer), Data: map[string][]byte{executor.InputKey: packed}}
		shard.Inherit(secret, p.Composition)
		if err := p.client.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	err := p.client.Create(ctx, p.opts.pod(p.Composition, p.Synthesizer))
	if apierrors.IsInvalid(err) {
		p.fail(ctx, err.Error())
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}

// collect stores a good output in slices and puts it in force.
func (p *pass) collect(ctx context.Context, packed []byte) error {
	stdout, err := executor.Unpack(packed)
	if err != nil {
		p.fail(ctx, "unpacking the output: "+err.Error())
		return nil
	}
	output, err := resource.ReadOutput(stdout, p.checker)
	if err != nil {
		p.fail(ctx, err.Error())
		return nil
	}
	status := &p.Composition.Status
	record := status.InFlightSynthesis.DeepCopy()
	record.Results = output.Results
	if _, failed := synthesis.Failure(record); failed {
		p.failWith(ctx, output.Results)
		return nil
	}
	if record.ResourceSlices, err = p.createSlices(ctx, output.Slices(p.Composition.Name, record.UUID, p.inForce)); err != nil {
		return err
	}
	record.Synthesized = &metav1.Time{Time: p.Now}
	status.PreviousSynthesis, status.CurrentSynthesis, status.InFlightSynthesis = status.CurrentSynthesis, record, nil
	p.remark, p.announce = "", p.metrics.ended.WithLabelValues("succeeded").Inc
	return nil
}

// supersede gives the in-flight synthesis up, which is no failure.
func (p *pass) supersede() {
	p.Composition.Status.InFlightSynthesis.Canceled = &metav1.Time{Time: p.Now}
	p.announce = p.metrics.ended.WithLabelValues("superseded").Inc
}

func (p *pass) fail(ctx context.Context, message string) {
	p.failWith(ctx, []enov1.Result{{Severity: enov1.SeverityError, Message: resource.Clip(message)}})
}

func (p *pass) failWith(ctx context.Context, results []enov1.Result) {
	record := p.Composition.Status.InFlightSynthesis
	record.Canceled, record.Results = &metav1.Time{Time: p.Now}, results
	message, _ := synthesis.Failure(record)
	p.announce = func() {
		p.metrics.ended.WithLabelValues("failed").Inc()
		p.events.Warning(ctx, p.Composition, "SynthesisFailed", message)
	}
}
