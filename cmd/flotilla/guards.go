package main

import (
	"github.com/spf13/pflag"

	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/internal/guard"
	"github.com/flotilla-dev/flotilla/shard"
)

// besideArgoRollouts has the controllers of Argo Rollouts' kinds wait while the original runs.
func besideArgoRollouts(c run.Controller) run.Controller {
	var g guard.Rollouts
	c.Guard = func(fleet *shard.Fleet, common run.Common) error { return g.Add(fleet, common.InstanceID) }
	return withFlags(c, g.AddFlags)
}

// besideArgoCD does the same for Applications. namespace is read once the flags are parsed.
func besideArgoCD(namespace *string, c run.Controller) run.Controller {
	var g guard.ArgoCD
	c.Guard = func(fleet *shard.Fleet, common run.Common) error { return g.Add(fleet, common.InstanceID, *namespace) }
	return withFlags(c, g.AddFlags)
}

func withFlags(c run.Controller, more func(*pflag.FlagSet)) run.Controller {
	own := c.AddFlags
	c.AddFlags = func(fs *pflag.FlagSet) {
		if own != nil {
			own(fs)
		}
		more(fs)
	}
	return c
}
