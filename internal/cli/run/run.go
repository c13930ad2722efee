// Package run is the command that runs one replica.
package run

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/flotilla-dev/flotilla/internal/cli"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/shard"
)

// gcPercent is below Go's 100 because most of the heap is caches, which need no room to double.
const gcPercent = 65

// A Controller is one that --controllers can name.
type Controller struct {
	Name string
	// AddFlags is optional.
	AddFlags func(*pflag.FlagSet)
	Register func(*shard.Fleet, Common) error
	// Guard is optional. It is called once all chosen controllers are registered, whether or not this is among them.
	Guard func(*shard.Fleet, Common) error
}

// Common holds the flags that concern every controller.
type Common struct {
	// RolloutsNamespace is empty for the fleet's own.
	RolloutsNamespace string

	InstanceID    string
	ObjectMetrics bool
	// Routes is what --listen serves.
	Routes *http.ServeMux
}

// Command returns `flotilla run`.
func Command(cluster *kube.Flags, controllers []Controller) *cobra.Command {
	opts := &options{cluster: cluster, known: controllers}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run one replica of the fleet",
		Long: `Run one replica of the fleet. Replicas with the same --namespace and --instance-id share the work;
--namespace holds their Leases. On SIGTERM a replica hands its slots over and exits.`,
		Example: "  flotilla run --kubeconfig ./kubeconfig --namespace flotilla --name flotilla-0 --listen 127.0.0.1:8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := opts.validate(); err != nil {
				return err
			}
			log, err := opts.logging.start(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			return serve(cmd.Context(), opts, log)
		},
	}
	opts.addFlags(cmd.Flags())
	return cmd
}

func serve(ctx context.Context, opts *options, log *zap.Logger) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	fleet, err := opts.newFleet(log, registry)
	if err != nil {
		return err
	}
	opts.common.Routes = routes(fleet.Ready, registry, opts.profiling)
	fleet.ServeProbes(opts.common.Routes)
	for _, controller := range opts.chosen() {
		if err := controller.Register(fleet, opts.common); err != nil {
			return fmt.Errorf("controller %s: %w", controller.Name, err)
		}
	}
	for _, controller := range opts.known {
		if controller.Guard == nil {
			continue
		}
		if err := controller.Guard(fleet, opts.common); err != nil {
			return fmt.Errorf("guard of %s: %w", controller.Name, err)
		}
	}
	stop, err := listen(ctx, opts.listen, opts.common.Routes, fleet.Logger())
	if err != nil {
		return err
	}
	defer stop()
	fleet.Logger().Info("starting", "version", cli.Version(), "name", opts.fleet.Name, "namespace", fleet.Namespace())
	if err = fleet.Run(ctx); errors.Is(err, shard.ErrMissingPermissions) {
		return fmt.Errorf("%w\nTo need fewer, narrow --watch-namespaces or --controllers, or choose another --namespace for the Leases", err)
	}
	return err
}
