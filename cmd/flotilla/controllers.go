package main

import (
	"github.com/spf13/pflag"

	"github.com/flotilla-dev/flotilla/controllers/analysis"
	"github.com/flotilla-dev/flotilla/controllers/application"
	"github.com/flotilla-dev/flotilla/controllers/composition"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig"
	"github.com/flotilla-dev/flotilla/controllers/experiment"
	"github.com/flotilla-dev/flotilla/controllers/imagestream"
	"github.com/flotilla-dev/flotilla/controllers/rollout"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/internal/guard"
	"github.com/flotilla-dev/flotilla/shard"
)

func controllers() []run.Controller {
	return []run.Controller{
		rollouts(),
		analysisRuns(),
		experiments(),
		applications(),
		deploymentConfigs(),
		imageStreams(),
		compositions(),
	}
}

func rollouts() run.Controller {
	var opts rollout.Options
	var original guard.Rollouts
	return run.Controller{
		Name:     "rollout",
		AddFlags: func(fs *pflag.FlagSet) { opts.AddFlags(fs); original.AddFlags(fs) },
		Register: func(fleet *shard.Fleet, common run.Common) error {
			opts.InstanceID, opts.ObjectMetrics, opts.ControlNamespace = common.InstanceID, common.ObjectMetrics, common.RolloutsNamespace
			opts.NotificationEngine = notificationEngine(fleet.Logger())
			return rollout.Register(fleet, opts)
		},
		Guard: func(fleet *shard.Fleet, common run.Common) error { return original.Add(fleet, common.InstanceID) },
	}
}

func analysisRuns() run.Controller {
	var opts analysis.Options
	return run.Controller{Name: "analysis", AddFlags: opts.AddFlags, Register: func(fleet *shard.Fleet, common run.Common) error {
		opts.InstanceID, opts.ObjectMetrics, opts.ControlNamespace = common.InstanceID, common.ObjectMetrics, common.RolloutsNamespace
		return analysis.Register(fleet, opts)
	}}
}

func experiments() run.Controller {
	return run.Controller{Name: "experiment", Register: func(fleet *shard.Fleet, common run.Common) error {
		return experiment.Register(fleet, experiment.Options{InstanceID: common.InstanceID, ObjectMetrics: common.ObjectMetrics})
	}}
}

func applications() run.Controller {
	var opts application.Options
	var original guard.ArgoCD
	return run.Controller{
		Name:     "application",
		AddFlags: func(fs *pflag.FlagSet) { opts.AddFlags(fs); original.AddFlags(fs) },
		Register: func(fleet *shard.Fleet, common run.Common) error {
			opts.InstanceID, opts.ObjectMetrics, opts.Routes = common.InstanceID, common.ObjectMetrics, common.Routes
			return application.Register(fleet, opts)
		},
		Guard: func(fleet *shard.Fleet, common run.Common) error {
			return original.Add(fleet, common.InstanceID, opts.ControlNamespace)
		},
	}
}

func compositions() run.Controller {
	var opts composition.Options
	return run.Controller{Name: "composition", AddFlags: opts.AddFlags, Register: func(fleet *shard.Fleet, common run.Common) error {
		opts.InstanceID = common.InstanceID
		return composition.Register(fleet, opts)
	}}
}

func deploymentConfigs() run.Controller {
	return run.Controller{Name: "deploymentconfig", Register: func(fleet *shard.Fleet, common run.Common) error {
		return deploymentconfig.Register(fleet, deploymentconfig.Options{InstanceID: common.InstanceID})
	}}
}

func imageStreams() run.Controller {
	var opts imagestream.Options
	return run.Controller{Name: "imagestream", AddFlags: opts.AddFlags, Register: func(fleet *shard.Fleet, common run.Common) error {
		opts.InstanceID = common.InstanceID
		return imagestream.Register(fleet, opts)
	}}
}
