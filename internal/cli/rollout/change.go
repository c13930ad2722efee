package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// A change is a command's write. It is made by compare-and-swap, so it never lands on a state that it has not seen.
type change struct {
	// awaits says what the controller has yet to take in before the change makes sense. Nil never waits.
	awaits func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error)
	// place describes what the user aimed at. The change is given up if that moves between attempts. Nil never does.
	place func(*v1alpha1.Rollout) string
	// write makes one attempt, and returns the words for what it did.
	write func(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error)
}

// changeCommand completes cmd as one that makes a change.
func changeCommand(flags *kube.Flags, cmd *cobra.Command, c change) *cobra.Command {
	var output kube.Output
	output.AddFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "how long to wait for the controller to take in earlier changes; 0 is forever")
	if cmd.Args == nil {
		cmd.Args = kube.OneName("Rollout")
	}
	cmd.RunE = connect(flags, func(ctx context.Context, t target, _ []string) error {
		did, err := c.apply(ctx, t, *timeout)
		if err != nil {
			return err
		}
		if output == "" {
			_, err := fmt.Fprintf(t.Out, "rollout.argoproj.io/%s %s\n", t.Key.Name, did)
			return err
		}
		ro, err := t.Get(ctx)
		if err != nil {
			return err
		}
		return t.Print(output, ro)
	})
	return cmd
}

func (c change) apply(ctx context.Context, t target, timeout time.Duration) (did string, _ error) {
	var aim string
	err := reconcile.RetryOnConflict(func() error {
		ro, err := c.current(ctx, t, timeout)
		if err != nil {
			return err
		}
		if c.place != nil {
			if aim = cmp.Or(aim, c.place(ro)); c.place(ro) != aim {
				return fmt.Errorf("rollout %q moved from %s to %s meanwhile; nothing was changed", ro.Name, aim, c.place(ro))
			}
		}
		did, err = c.write(ctx, t, ro)
		return err
	})
	return did, err
}

// current returns the Rollout once its status reflects the earlier commands.
func (c change) current(ctx context.Context, t target, timeout time.Duration) (*v1alpha1.Rollout, error) {
	ro, err := t.Get(ctx)
	if err != nil || c.awaits == nil {
		return ro, err
	}
	awaited, err := c.awaits(ctx, t, ro)
	if err != nil || awaited == "" {
		return ro, err
	}
	err = t.Follow(ctx, timeout, func(next *v1alpha1.Rollout) (bool, error) {
		ro = next
		awaited, err = c.awaits(ctx, t, ro)
		return awaited == "", err
	})
	if kube.ExitCode(err) == kube.ExitTimeout {
		err = fmt.Errorf("%w (%s); nothing was changed. Is the fleet running? See `flotilla status`", err, awaited)
	}
	return ro, err
}

// fields are the members of a merge patch.
type fields map[string]any

// patchStatus changes the status, unless the Rollout has changed since it was read.
func (t target) patchStatus(ctx context.Context, ro *v1alpha1.Rollout, status fields) error {
	patch, err := json.Marshal(fields{"metadata": fields{"resourceVersion": ro.ResourceVersion}, "status": status})
	if err != nil {
		return err
	}
	return t.Client.Status().Patch(ctx, ro, client.RawPatch(types.MergePatchType, patch))
}

// patchSpec sets fields whose meaning does not depend on how far the release has come.
func (t target) patchSpec(ctx context.Context, ro *v1alpha1.Rollout, spec fields) error {
	patch, err := json.Marshal(fields{"spec": spec})
	if err != nil {
		return err
	}
	return t.Client.Patch(ctx, ro, client.RawPatch(types.MergePatchType, patch))
}

// templateSource is the object that holds a Rollout's pod template: itself, or its workloadRef.
type templateSource struct {
	object   client.Object
	template *corev1.PodTemplateSpec
	path     string // of the template within the object
}

func (t target) templateSource(ctx context.Context, ro *v1alpha1.Rollout) (templateSource, error) {
	ref := ro.Spec.WorkloadRef
	if ref == nil {
		return templateSource{ro, &ro.Spec.Template, "/spec/template"}, nil
	}
	var source templateSource
	switch ref.Kind {
	case "Deployment":
		d := &appsv1.Deployment{}
		source = templateSource{d, &d.Spec.Template, "/spec/template"}
	case "ReplicaSet":
		rs := &appsv1.ReplicaSet{}
		source = templateSource{rs, &rs.Spec.Template, "/spec/template"}
	case "PodTemplate":
		pt := &corev1.PodTemplate{}
		source = templateSource{pt, &pt.Template, "/template"}
	default:
		return source, fmt.Errorf("spec.workloadRef.kind %q is not supported", ref.Kind)
	}
	return source, t.Client.Get(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, source.object)
}

// patchTemplate sets paths below the template, unless its source has changed since it was read.
func (t target) patchTemplate(ctx context.Context, source templateSource, values fields) error {
	ops := []fields{{"op": "replace", "path": "/metadata/resourceVersion", "value": source.object.GetResourceVersion()}}
	for path, value := range values {
		ops = append(ops, fields{"op": "add", "path": source.path + path, "value": value})
	}
	patch, err := json.Marshal(ops)
	if err != nil {
		return err
	}
	return t.Client.Patch(ctx, source.object, client.RawPatch(types.JSONPatchType, patch))
}
