package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

// A subject is what a load is put on: a fleet, or an original.
type subject struct {
	name string
	// processes are a fleet's replicas, or an original's components.
	processes []*testbed.Process
	// fleet is nil for an original.
	fleet *testbed.Fleet
	// webhook is the address that takes pushes, and renders counts the sources rendered so far.
	webhook string
	renders func() float64
}

// A contender starts a subject, and returns when it is ready for work.
type contender func(*testing.B, *testbed.Bed) subject

// beside runs a load on one replica, and then on an original if its binary is at hand.
func beside(b *testing.B, original contender, binary string, load func(*testing.B, contender)) {
	b.Run("flotilla", func(b *testing.B) { load(b, fleetOf(1)) })
	b.Run("original", func(b *testing.B) {
		if binary == "" {
			b.Skip("set FLOTILLA_ARGO_ROLLOUTS and FLOTILLA_ARGOCD to the originals' binaries")
		}
		load(b, original)
	})
}

// fleetOf runs every controller, with default settings but for args.
func fleetOf(replicas int, args ...string) contender {
	return func(b *testing.B, bed *testbed.Bed) subject {
		fleet := bed.NewFleet(b, testbed.FleetOptions{Namespace: "flotilla", Args: append(args, "--profiling")})
		s := subject{name: "Flotilla", fleet: fleet}
		if replicas > 1 {
			s.name = fmt.Sprint("Flotilla × ", replicas)
		}
		for range replicas {
			replica, err := fleet.Add()
			testbed.Must(b, err)
			s.processes, s.webhook = append(s.processes, replica.Process), replica.Address
		}
		s.renders = func() (sum float64) {
			for _, replica := range fleet.Live() {
				sum += scrapeReplica(b, replica).Sum("flotilla_renders_total")
			}
			return sum
		}
		awaitSlots(b, fleet)
		return s
	}
}

// awaitSlots reads only Leases, since a scrape of a large replica would disturb it.
func awaitSlots(b *testing.B, fleet *testbed.Fleet) {
	testbed.Within(b, *loadPatience, "the replicas to share the slots", func() error {
		testbed.Must(b, fleet.Crashed())
		status, err := fleet.Status(b.Context())
		testbed.Must(b, err)
		holders := 0
		for _, member := range status.Members {
			holders += min(len(member.Slots), 1)
		}
		if holders != len(fleet.Live()) || status.Moving+status.Unowned > 0 {
			return fmt.Errorf("%d holders, %d slots moving, %d unowned", holders, status.Moving, status.Unowned)
		}
		return nil
	})
}

func argoRollouts(b *testing.B, bed *testbed.Bed) subject {
	controller := argorollouts.Start(b, bed.Cluster, argorollouts.Options{})
	return subject{name: "Argo Rollouts", processes: []*testbed.Process{controller.Process}}
}

// argoCD runs the controller, the repo-server, Redis and more, with the client's rate limit lifted.
func argoCD(more ...argocd.Component) contender {
	return func(b *testing.B, bed *testbed.Bed) subject {
		argo := argocd.New(b, bed.Cluster, "argocd")
		argo.Env = []string{"ARGOCD_K8S_CLIENT_QPS=10000", "ARGOCD_K8S_CLIENT_BURST=10000"}
		s := subject{name: "Argo CD", webhook: argo.Address(argocd.Server)}
		for _, component := range append([]argocd.Component{argocd.Redis, argocd.RepoServer, argocd.Controller}, more...) {
			s.processes = append(s.processes, argo.Start(b, component))
		}
		s.renders = func() float64 {
			// The repo-server looks into its cache twice before it renders: once more after taking the repository's lock.
			return float64(strings.Count(argo.Process(argocd.RepoServer).Log(), "manifest cache miss")) / 2
		}
		return s
	}
}
