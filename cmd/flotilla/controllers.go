package main

import (
	"github.com/flotilla-dev/flotilla/controllers/composition"
	"github.com/flotilla-dev/flotilla/controllers/rollout"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/shard"
)

func controllers() []run.Controller {
	return []run.Controller{
		rollouts(),
		compositions(),
	}
}

func rollouts() run.Controller {
	return run.Controller{Name: "rollout", Register: func(fleet *shard.Fleet, common run.Common) error {
		return rollout.Register(fleet, rollout.Options{InstanceID: common.InstanceID, ObjectMetrics: common.ObjectMetrics})
	}}
}

func compositions() run.Controller {
	var opts composition.Options
	return run.Controller{Name: "composition", AddFlags: opts.AddFlags, Register: func(f *shard.Fleet, c run.Common) error {
		opts.InstanceID = c.InstanceID
		return composition.Register(f, opts)
	}}
}
