package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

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
