// Command sharded-operator is a small operator that scales by starting more copies of it.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"go.uber.org/zap"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard"
)

func main() {
	opts := shard.Options{Fleet: "greeter", Timings: election.DefaultTimings(), Logger: zap.NewExample()}
	hostname, _ := os.Hostname()
	kubeconfig := flag.String("kubeconfig", "", "the cluster, when not running in a pod")
	flag.StringVar(&opts.Namespace, "namespace", "default", "namespace of the Leases")
	flag.StringVar(&opts.Name, "name", hostname, "this replica's stable name")
	flag.DurationVar(&opts.Timings.LeaseDuration, "lease-duration", opts.Timings.LeaseDuration, "how soon a dead replica is replaced")
	flag.Parse()
	if err := run(*kubeconfig, opts); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig string, opts shard.Options) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	fleet, err := shard.New(config, opts)
	if err != nil {
		return err
	}
	addToScheme(fleet.Scheme())
	addGreeter(fleet)

	// On a signal, Run hands this replica's slots to the others before it returns.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return fleet.Run(ctx)
}
