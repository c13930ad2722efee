package main

import (
	"github.com/flotilla-dev/flotilla/controllers/analysis"
	"github.com/flotilla-dev/flotilla/controllers/application"
	"github.com/flotilla-dev/flotilla/controllers/composition"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig"
	"github.com/flotilla-dev/flotilla/controllers/experiment"
	"github.com/flotilla-dev/flotilla/controllers/imagestream"
	"github.com/flotilla-dev/flotilla/controllers/rollout"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/shard"
)

func controllers() []run.Controller {
	return []run.Controller{
		besideArgoRollouts(rollouts()),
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
	return run.Controller{Name: "rollout", AddFlags: opts.AddFlags, Register: func(fleet *shard.Fleet, common run.Common) error {
		opts.InstanceID, opts.ObjectMetrics, opts.ControlNamespace = common.InstanceID, common.ObjectMetrics, common.RolloutsNamespace
		opts.NotificationEngine = notificationEngine(fleet.Logger())
		return rollout.Register(fleet, opts)
	}}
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
	controller := run.Controller{Name: "application", AddFlags: opts.AddFlags, Register: func(fleet *shard.Fleet, common run.Common) error {
		opts.InstanceID, opts.ObjectMetrics, opts.Routes = common.InstanceID, common.ObjectMetrics, common.Routes
		return application.Register(fleet, opts)
	}}
	return besideArgoCD(&opts.ControlNamespace, controller)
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
