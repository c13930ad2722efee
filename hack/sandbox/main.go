// Command sandbox runs a fleet on a throwaway cluster: until Ctrl-C, or for a demo.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"k8s.io/apimachinery/pkg/runtime"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

func main() {
	replicas := flag.Int("replicas", 3, "the fleet's size")
	demo := flag.Bool("demo", false, "release Rollouts while replicas come and go, then exit")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	script := stayUp
	if *demo {
		script = showDemo
	}
	err := run(ctx, *replicas, script)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err != nil && interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

type sandbox struct {
	*testbed.Cluster
	fleet *testbed.Fleet
}

func run(ctx context.Context, replicas int, script func(context.Context, sandbox) error) error {
	if replicas < 1 || replicas > 32 {
		return fmt.Errorf("%d replicas: choose 1 to 32", replicas)
	}
	fmt.Println("Building flotilla. The first time takes some minutes.")
	binary, err := testbed.Flotilla(ctx)
	if err != nil {
		return err
	}
	fmt.Println("Starting etcd, the API server, the controller manager, the scheduler and simulated nodes.")
	cluster, err := testbed.Start(ctx, apptest.With(testbed.Options{
		Level:   testbed.SimulatedNodes,
		Schemes: []func(*runtime.Scheme) error{rollouts.AddToScheme},
		// As in an installation of Argo CD, the settings are there to be edited.
		Manifests: []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: " + apptest.ControlNamespace + "}}"},
	}))
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("Starting %d replicas. A new fleet waits one lease duration before its first grant.\n", replicas)
	fleet, err := cluster.StartFleet(ctx, testbed.FleetOptions{Replicas: replicas, Binary: binary})
	if err != nil {
		return err
	}
	return script(ctx, sandbox{cluster, fleet})
}

func stayUp(ctx context.Context, s sandbox) error {
	kubectl, err := testbed.Program(ctx, "kubectl")
	if err != nil {
		return err
	}
	bin := filepath.Join(s.Dir, "bin")
	err = errors.Join(os.Mkdir(bin, 0o700),
		os.Symlink(kubectl, filepath.Join(bin, "kubectl")), os.Symlink(s.fleet.Binary, filepath.Join(bin, "flotilla")))
	if err != nil {
		return err
	}
	fmt.Println()
	for _, r := range s.fleet.Live() {
		fmt.Printf("  %s  process %d  http://%s/metrics\n", r.Name, r.PID(), r.Address)
	}
	fmt.Printf(`
The sandbox is up, with its logs in %s. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:$PATH
  kubectl apply -f examples/canary.yaml
  flotilla rollout status shop
  flotilla status

Pods are simulated: any image runs and any Job succeeds, but for the tags :unready and :fail.
Applications go in the namespace argocd, which has a project named default.
Ctrl-C stops everything and removes it.
`, s.Dir, s.Kubeconfig, bin)
	<-ctx.Done()
	return nil
}
