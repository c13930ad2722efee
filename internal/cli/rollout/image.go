package rollout

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// everyContainer is the name that stands for all containers.
const everyContainer = "*"

func setImageCommand(flags *kube.Flags) *cobra.Command {
	var wanted images
	cmd := &cobra.Command{
		Use:   "set-image NAME CONTAINER=IMAGE...",
		Short: "Change container images, which starts an update",
		Example: `  flotilla rollout set-image shop web=shop:2 proxy=envoy:1.31
  flotilla rollout set-image shop '*=shop:2'`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) < 2 {
				return fmt.Errorf("give a Rollout and at least one image: %s", cmd.UseLine())
			}
			wanted, err = parseImages(args[1:])
			return err
		},
	}
	return changeCommand(flags, cmd, change{write: wanted.write})
}

// images maps container names to images.
type images map[string]string

func parseImages(args []string) (images, error) {
	wanted := images{}
	for _, arg := range args {
		name, image, _ := strings.Cut(arg, "=")
		if name == "" || image == "" || strings.ContainsAny(image, "= \t\r\n") {
			return nil, fmt.Errorf("%q is not CONTAINER=IMAGE", arg)
		}
		if _, twice := wanted[name]; twice {
			return nil, fmt.Errorf("container %q is given twice", name)
		}
		wanted[name] = image
	}
	return wanted, nil
}

func (wanted *images) write(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	source, err := t.templateSource(ctx, ro)
	if err != nil {
		return "", err
	}
	changes, err := wanted.changes(&source.template.Spec)
	if err != nil || len(changes) == 0 {
		return "unchanged", err
	}
	return "image updated", t.patchTemplate(ctx, source, changes)
}

// changes returns the images that differ, by their path in the template.
func (wanted images) changes(pod *corev1.PodSpec) (fields, error) {
	changes, known := fields{}, map[string]bool{everyContainer: true}
	var names []string
	collect := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			names, known[c.Name] = append(names, c.Name), true
			image, ok := wanted[c.Name]
			if !ok {
				image, ok = wanted[everyContainer]
			}
			if ok && image != c.Image {
				changes[fmt.Sprintf("/spec/%s/%d/image", list, i)] = image
			}
		}
	}
	collect("initContainers", pod.InitContainers)
	collect("containers", pod.Containers)
	for name := range wanted {
		if !known[name] {
			return nil, fmt.Errorf("there is no container %q; the containers are: %s", name, strings.Join(names, ", "))
		}
	}
	return changes, nil
}
