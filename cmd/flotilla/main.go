// Command flotilla runs a replica of the fleet, and is the command line for what the fleet serves.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/controllers/application"
	"github.com/flotilla-dev/flotilla/internal/cli"
	"github.com/flotilla-dev/flotilla/internal/cli/app"
	"github.com/flotilla-dev/flotilla/internal/cli/check"
	"github.com/flotilla-dev/flotilla/internal/cli/convert"
	"github.com/flotilla-dev/flotilla/internal/cli/dc"
	"github.com/flotilla-dev/flotilla/internal/cli/fleet"
	"github.com/flotilla-dev/flotilla/internal/cli/image"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/cli/move"
	"github.com/flotilla-dev/flotilla/internal/cli/rollout"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
	"github.com/flotilla-dev/flotilla/internal/cli/synthesizer"
)

func main() {
	application.RunWorkerIfAsked()
	os.Exit(cli.Main(commands))
}

func commands(cluster *kube.Flags) []*cobra.Command {
	return []*cobra.Command{
		run.Command(cluster, controllers()),
		fleet.CRDsCommand(),
		fleet.StatusCommand(cluster),
		fleet.OwnerCommand(cluster),
		fleet.FreezeCommand(cluster, controllers()),
		fleet.ThawCommand(cluster, controllers()),
		fleet.DrainCommand(cluster),
		fleet.UndrainCommand(cluster),
		check.Command(cluster),
		move.AdoptCommand(cluster),
		move.ReleaseCommand(cluster),
		rollout.Command(cluster),
		app.Command(cluster),
		synthesizer.Command(cluster),
		synthesizer.ExecutorCommand(cluster),
		dc.Command(cluster),
		image.Command(cluster),
		convert.Command(),
	}
}
