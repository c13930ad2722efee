package dc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

var errPaused = errors.New("the config is paused: resume it first")

// request asks the controller for a new version.
type request struct {
	timeout time.Duration
	prefix  string
	// edit changes the spec in the same write as the request.
	edit func(*dcv1.DeploymentConfig) error
}

func (r *request) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().DurationVar(&r.timeout, "timeout", time.Minute, "how long to wait for the controller to start the version (0 is for ever)")
	return cmd
}

// send returns the version that the controller started.
func (r *request) send(ctx context.Context, t target) (version int64, err error) {
	var id string
	err = t.Edit(ctx, func(dc *dcv1.DeploymentConfig) error {
		switch {
		case dc.Spec.Paused:
			return errPaused
		case len(dc.Spec.Unreadable) > 0:
			return errors.New(strings.Join(dc.Spec.Unreadable, "; "))
		case dc.OpenRequest() != "":
			return fmt.Errorf("an earlier request has no answer yet: wait, or remove the annotation %s", dcv1.AnnotationDeploy)
		}
		if r.edit != nil {
			if err := r.edit(dc); err != nil {
				return err
			}
		}
		id = deployconfig.RequestID(r.prefix+strings.ToLower(rand.Text()[:10]), dc.Status.LatestVersion)
		metav1.SetMetaDataAnnotation(&dc.ObjectMeta, dcv1.AnnotationDeploy, id)
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = t.Follow(ctx, r.timeout, func(dc *dcv1.DeploymentConfig) (bool, error) {
		switch answer := dc.Status.Request; {
		case answer == nil || answer.ID != id:
			return false, nil
		case answer.Refusal != "":
			return false, fmt.Errorf("no rollout was started: %s", answer.Refusal)
		default:
			version = answer.Version
			return true, nil
		}
	})
	if kube.ExitCode(err) == kube.ExitTimeout {
		err = fmt.Errorf("%w; the request stands, and the controller will serve it when it can", err)
	}
	return version, err
}

func latestCommand(flags *kube.Flags) *cobra.Command {
	var r request
	return r.addFlags(subcommand(flags, "latest", "Start a new version, with the current image of every trigger", func(ctx context.Context, t target) error {
		version, err := r.send(ctx, t)
		if err == nil {
			t.printf("version %d started", version)
		}
		return err
	}))
}

// undo is what to take from which earlier version, besides its template.
type undo struct {
	version                     int64
	triggers, strategy, scaling bool
}

func undoCommand(flags *kube.Flags) *cobra.Command {
	var u undo
	r := request{prefix: dcv1.UndoPrefix}
	cmd := subcommand(flags, "undo", "Start a new version with the template of an earlier one, and turn automatic image triggers off", func(ctx context.Context, t target) error {
		var from int64
		var turnedOff []string
		r.edit = func(dc *dcv1.DeploymentConfig) error {
			latest, err := t.latest(ctx, dc)
			if err != nil {
				return err
			}
			if from = cmp.Or(u.version, deployconfig.Version(latest)-1); from == 0 {
				return fmt.Errorf("%s has no earlier version", dc.Name)
			}
			earlier, err := t.snapshot(ctx, dc, from)
			if err == nil {
				turnedOff = u.apply(&dc.Spec, earlier.Spec)
			}
			return err
		}
		version, err := r.send(ctx, t)
		if err != nil {
			return err
		}
		t.printf("version %d started, from version %d", version, from)
		if len(turnedOff) > 0 {
			t.printf("the triggers for %s are no longer automatic, or they would bring the newer image back", strings.Join(turnedOff, ", "))
		}
		return nil
	})
	cmd.Flags().Int64Var(&u.version, "to-revision", 0, "version to return to (default: the one before the latest)")
	cmd.Flags().BoolVar(&u.triggers, "change-triggers", false, "also restore that version's triggers")
	cmd.Flags().BoolVar(&u.strategy, "change-strategy", false, "also restore that version's strategy")
	cmd.Flags().BoolVar(&u.scaling, "change-scaling-settings", false, "also restore that version's replicas and selector")
	return r.addFlags(cmd)
}

// apply returns the tags whose triggers it turned off.
func (u undo) apply(spec *dcv1.DeploymentConfigSpec, earlier dcv1.DeploymentConfigSpec) (turnedOff []string) {
	spec.Template = earlier.Template
	if u.triggers {
		spec.Triggers = earlier.Triggers
	}
	if u.strategy {
		spec.Strategy = earlier.Strategy
	}
	if u.scaling {
		spec.Replicas, spec.Selector = earlier.Replicas, earlier.Selector
	}
	for _, trigger := range spec.Triggers {
		if params := trigger.ImageChangeParams; params != nil && params.Automatic {
			params.Automatic = false
			turnedOff = append(turnedOff, params.From.Name)
		}
	}
	return turnedOff
}
