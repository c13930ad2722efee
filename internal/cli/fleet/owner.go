package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"

	"github.com/flotilla-dev/flotilla/api/instance"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

// ownership is what `flotilla owner -o json` prints.
type ownership struct {
	Slot int `json:"slot"`
	// Replica is empty if no member holds the slot.
	Replica string `json:"replica"`
	Moving  bool   `json:"moving"`
}

// OwnerCommand returns `flotilla owner`.
func OwnerCommand(cluster *kube.Flags) *cobra.Command {
	where := &locator{cluster: cluster}
	var output kube.Output
	cmd := &cobra.Command{
		Use:     "owner KIND/NAME",
		Short:   "Show an object's slot, and the replica that holds it",
		Example: "  flotilla owner rollout/web -n shop",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject := strings.Join(args, "/")
			object, err := find(cmd, cluster, subject)
			if err != nil {
				return err
			}
			where.instanceID = cmp.Or(where.instanceID, object.GetLabels()[rollouts.LabelInstanceID], object.GetLabels()[instance.Label])
			fleet, err := where.locate(cmd.Context())
			if err != nil {
				return err
			}
			status, err := fleet.status(cmd.Context())
			if err != nil {
				return err
			}
			return ownerOf(object, status).print(cmd, output, subject)
		},
	}
	where.addFlags(cmd.Flags())
	output.AddFlag(cmd)
	return cmd
}

func ownerOf(object metav1.Object, status shard.Status) ownership {
	owner := ownership{Slot: shard.Slot(object)}
	if member, moving := status.Holder(owner.Slot); member != nil && !member.Expired {
		owner.Replica, owner.Moving = member.Name, moving
	}
	return owner
}

func (o ownership) print(cmd *cobra.Command, output kube.Output, subject string) (err error) {
	out := cmd.OutOrStdout()
	switch {
	case output != "" && output != kube.Name:
		err = output.Encode(out, o)
	case o.Replica == "":
	case output == kube.Name:
		_, err = fmt.Fprintln(out, o.Replica)
	case o.Moving:
		_, err = fmt.Fprintf(out, "%s is in slot %d, which is leaving %s\n", subject, o.Slot, o.Replica)
	default:
		_, err = fmt.Fprintf(out, "%s is in slot %d, held by %s\n", subject, o.Slot, o.Replica)
	}
	if err == nil && o.Replica == "" {
		return fmt.Errorf("%s is in slot %d, which no replica holds; see `flotilla status`", subject, o.Slot)
	}
	return err
}

// find reads the metadata of an object that is named as kubectl would take it.
func find(cmd *cobra.Command, cluster *kube.Flags, subject string) (metav1.Object, error) {
	kind, name, _ := strings.Cut(subject, "/")
	if kind == "" || name == "" {
		return nil, errors.New("name the object as KIND/NAME, such as rollout/web")
	}
	config, err := cluster.RESTConfig()
	if err != nil {
		return nil, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(served)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	gvk, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the server has no kind %q", kind)
	} else if err != nil {
		return nil, err
	}
	t, err := kube.Connect[*metav1.PartialObjectMetadata](cmd, cluster)
	if err != nil {
		return nil, err
	}
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(gvk)
	t.Key.Name = name
	return object, t.Client.Get(cmd.Context(), t.Key, object)
}
