package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func promoteCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote NAME",
		Short: "End the pause, or skip the running canary step",
		Example: `  flotilla rollout promote shop
  flotilla rollout promote shop --step 3   # only if it is at step 3
  flotilla rollout promote shop --full`,
	}
	var p promotion
	cmd.Flags().BoolVar(&p.full, "full", false, "skip all remaining steps, pauses and analyses")
	step := cmd.Flags().Int32("step", 0, "fail unless the canary is at this step, counted from 0 as in get")
	cmd.PreRun = func(*cobra.Command, []string) {
		if cmd.Flags().Changed("step") {
			p.step = step
		}
	}
	return changeCommand(flags, cmd, change{awaits: unseenCommand, place: p.place, write: p.write})
}

type promotion struct {
	full bool
	step *int32
}

func (p *promotion) place(ro *v1alpha1.Rollout) string {
	if p.full && p.step == nil {
		return revisionPlace(ro)
	}
	return stepPlace(ro)
}

func (p *promotion) write(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	status, did, err := p.decide(ro)
	if err != nil {
		return "", fmt.Errorf("rollout %q: %w", ro.Name, err)
	}
	if status != nil {
		if err := t.patchStatus(ctx, ro, status); err != nil {
			return "", err
		}
	}
	if ro.Spec.Paused {
		if err := t.patchSpec(ctx, ro, fields{"paused": false}); err != nil {
			return "", fmt.Errorf("rollout %q is still held by spec.paused: %w", ro.Name, err)
		}
	}
	return did, nil
}

// decide returns the change to the status, which is nil when lifting spec.paused is all that it takes.
func (p *promotion) decide(ro *v1alpha1.Rollout) (status fields, did string, err error) {
	index, steps := stepOf(ro)
	waiting := len(ro.Status.PauseConditions) > 0
	switch {
	case p.step != nil && (steps == 0 || *p.step != index):
		return nil, "", fmt.Errorf("it is at %s, not at step %d", stepPlace(ro), *p.step)
	case p.full && updating(ro):
		return fields{"promoteFull": true}, "fully promoted", nil
	case ro.Spec.Paused && !waiting:
		// Ending a user's pause must not also skip the analysis that happens to be running.
		return nil, "resumed", nil
	case p.full:
		return nil, "is already fully promoted", nil
	case ro.Status.Abort:
		return nil, "", errors.New("the update is aborted; use retry, or promote --full")
	case waiting && inconclusiveStep(ro) && index < steps:
		return fields{"pauseConditions": nil, "controllerPause": false, "currentStepIndex": index + 1},
			fmt.Sprintf("promoted past inconclusive step %d/%d", index, steps), nil
	case waiting:
		return fields{"pauseConditions": nil}, "promoted", nil
	case updating(ro) && index < steps:
		return fields{"currentStepIndex": index + 1}, fmt.Sprintf("promoted past step %d/%d", index, steps), nil
	}
	return nil, "", errors.New("it is neither paused nor at a canary step, so there is nothing to promote")
}

// inconclusiveStep reports a pause that would come straight back unless its step is left too.
func inconclusiveStep(ro *v1alpha1.Rollout) bool {
	for _, pause := range ro.Status.PauseConditions {
		if pause.Reason == v1alpha1.PauseReasonInconclusiveExperiment {
			return true
		}
	}
	run := ro.Status.Canary.CurrentStepAnalysisRunStatus
	return run != nil && run.Status == v1alpha1.AnalysisPhaseInconclusive
}
