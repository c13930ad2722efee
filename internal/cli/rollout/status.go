package rollout

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type statusOptions struct {
	watch       bool
	untilPaused bool
	timeout     time.Duration
	output      kube.Output
}

func statusCommand(flags *kube.Flags) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Wait until the Rollout is Healthy or Degraded",
		Long: `Wait until the Rollout is Healthy or Degraded, and print each change of its phase.

Exit codes: 0 Healthy, 1 error, 2 Degraded, 3 still under way.`,
		Args: kube.OneName("Rollout"),
		RunE: connect(flags, o.run),
	}
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", true, "wait; with --watch=false, report the present phase")
	cmd.Flags().BoolVar(&o.untilPaused, "until-paused", false, "take Paused as success too")
	cmd.Flags().DurationVarP(&o.timeout, "timeout", "t", 0, "give up after this long; 0 is forever")
	o.output.AddFlag(cmd)
	return cmd
}

func (o *statusOptions) run(ctx context.Context, t target, _ []string) error {
	var last *v1alpha1.Rollout
	var shown phase
	err := t.Follow(ctx, o.timeout, func(ro *v1alpha1.Rollout) (bool, error) {
		now, err := phaseOf(ctx, t, ro)
		if err == nil && now != shown && o.output == "" {
			_, err = fmt.Fprintln(t.Out, now)
		}
		last, shown = ro, now
		return !o.watch || o.exitCode(now) != kube.ExitTimeout, err
	})
	if last != nil && o.output != "" {
		if err := t.Print(o.output, last); err != nil {
			return err
		}
	}
	if code := o.exitCode(shown); err == nil && code != 0 {
		return &kube.ExitError{Code: code, Err: fmt.Errorf("rollout %q is %s", t.Key.Name, shown)}
	}
	return err
}

func (o *statusOptions) exitCode(p phase) int {
	switch {
	case p.name == v1alpha1.RolloutPhaseHealthy, p.name == v1alpha1.RolloutPhasePaused && o.untilPaused:
		return 0
	case p.name == v1alpha1.RolloutPhaseDegraded:
		return kube.ExitDegraded
	}
	return kube.ExitTimeout
}

// phase is a Rollout's state as a user should take it.
type phase struct {
	name    v1alpha1.RolloutPhase
	message string
}

func (p phase) String() string {
	if p.message == "" {
		return string(p.name)
	}
	return fmt.Sprintf("%s - %s", p.name, p.message)
}

// phaseOf distrusts a status that the controller wrote before the latest command.
func phaseOf(ctx context.Context, t target, ro *v1alpha1.Rollout) (phase, error) {
	awaited, err := unseenCommand(ctx, t, ro)
	if awaited != "" {
		return phase{v1alpha1.RolloutPhaseProgressing, awaited}, err
	}
	return phase{ro.Status.Phase, ro.Status.Message}, err
}

// unseenSpec says which change of the spec, or of the workload that it refers to, the status does not reflect yet.
func unseenSpec(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	if ro.Status.ObservedGeneration != strconv.FormatInt(ro.Generation, 10) {
		return "waiting for the controller to see the new spec", nil
	}
	if ro.Spec.WorkloadRef == nil || invalid(ro) {
		return "", nil
	}
	source, err := t.templateSource(ctx, ro)
	switch {
	case apierrors.IsNotFound(err):
		return "waiting for the controller to see that the workload is gone", nil
	case err != nil:
		return "", err
	case ro.Status.WorkloadObservedGeneration != strconv.FormatInt(source.object.GetGeneration(), 10):
		return "waiting for the controller to see the workload's new spec", nil
	}
	return "", nil
}

// unseenAbort adds an abort or a retry that the controller has not acted on.
func unseenAbort(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	if awaited, err := unseenSpec(ctx, t, ro); awaited != "" || err != nil || invalid(ro) {
		return awaited, err
	}
	switch seen := ro.Status.AbortedAt != nil; {
	case ro.Status.Abort && !seen:
		return "waiting for the controller to abort", nil
	case !ro.Status.Abort && seen:
		return "waiting for the controller to retry", nil
	}
	return "", nil
}

// unseenCommand adds a promotion that the controller has not acted on.
func unseenCommand(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	if awaited, err := unseenAbort(ctx, t, ro); awaited != "" || err != nil || invalid(ro) {
		return awaited, err
	}
	resuming := ro.Status.ControllerPause && len(ro.Status.PauseConditions) == 0 && !ro.Spec.Paused
	if resuming || ro.Status.PromoteFull && ro.Status.Abort {
		return "waiting for the controller to resume", nil
	}
	return "", nil
}

func invalid(ro *v1alpha1.Rollout) bool {
	return ro.Status.Condition(v1alpha1.RolloutInvalidSpec) != nil
}

func updating(ro *v1alpha1.Rollout) bool {
	return ro.Status.CurrentPodHash != ro.Status.StableRS
}

// stepOf returns the canary step under way and their number, which is 0 for blue-green.
func stepOf(ro *v1alpha1.Rollout) (index, steps int32) {
	if canary := ro.Spec.Strategy.Canary; canary != nil {
		return ptr.Deref(ro.Status.CurrentStepIndex, 0), int32(len(canary.Steps))
	}
	return 0, 0
}

func revisionPlace(ro *v1alpha1.Rollout) string {
	return fmt.Sprintf("revision %d (%s)", revisionOf(ro), ro.Status.CurrentPodHash)
}

func stepPlace(ro *v1alpha1.Rollout) string {
	if index, steps := stepOf(ro); steps > 0 {
		return fmt.Sprintf("step %d/%d of %s", index, steps, revisionPlace(ro))
	}
	if ro.Spec.Strategy.BlueGreen != nil && ro.Status.BlueGreen.ActiveSelector == ro.Status.CurrentPodHash {
		return "active " + revisionPlace(ro)
	}
	return revisionPlace(ro)
}
