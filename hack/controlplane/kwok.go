package main

import (
	"context"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kwok/pkg/config"
	kwok "sigs.k8s.io/kwok/pkg/kwok/cmd"
	"sigs.k8s.io/kwok/pkg/log"
)

// runKwok reads --config and -v ahead of the other flags, because kwok's
// command takes its stages and its logger from the context that builds it.
func runKwok() error {
	// Cobra adopts the global flags, where Kubernetes has put a --version of its own.
	pflag.CommandLine = pflag.NewFlagSet("kwok", pflag.ExitOnError)
	early := pflag.NewFlagSet("kwok", pflag.ContinueOnError)
	early.ParseErrorsAllowlist.UnknownFlags = true
	logging, _ := log.InitFlags(context.Background(), early)
	ctx, err := config.InitFlags(logging, early)
	if err != nil {
		return err
	}
	cmd := kwok.NewCommand(ctx)
	cmd.Flags().AddFlagSet(early)
	return cmd.ExecuteContext(ctx)
}
