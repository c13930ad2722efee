// Package argorollouts runs the real Argo Rollouts on a testbed. Its controller listens on all addresses, so it starts
// only on the local node or after testbed.Isolate:
//
//	func TestMain(m *testing.M) {
//		if argorollouts.Binary() != "" {
//			testbed.Isolate()
//		}
//		...
//	}
//
//	argo := argorollouts.Start(t, bed.Cluster, argorollouts.Options{})
package argorollouts

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

const (
	// User is the controller's name in the audit log.
	User = "argo-rollouts"
	// namespace holds its Lease and its settings.
	namespace = "argo-rollouts"
)

// Binary returns $FLOTILLA_ARGO_ROLLOUTS: the controller.
func Binary() string { return os.Getenv("FLOTILLA_ARGO_ROLLOUTS") }

// Need skips a test that has no controller to run.
func Need(t testing.TB) {
	t.Helper()
	if Binary() == "" {
		t.Skip("set FLOTILLA_ARGO_ROLLOUTS to the controller of Argo Rollouts")
	}
}

// Options describe a controller.
type Options struct {
	// Args follow the testbed's own, and so can replace them. After a Kill, "--leader-elect=false"
	// spares the next controller the wait for the Lease.
	Args []string
	// Env is added to its environment.
	Env []string
}

// A Controller is one process of Argo Rollouts, with its client's rate limit lifted.
type Controller struct {
	*testbed.Process
	// Address serves /metrics.
	Address string
}

// Start returns a controller that is at work and ends with the test. It skips the test without a Binary.
func Start(t testing.TB, cluster *testbed.Cluster, opts Options) *Controller {
	t.Helper()
	Need(t)
	if !node.Isolated() {
		testbed.Must(t, testbed.LoopbackOnly())
	}
	testbed.Must(t, cluster.ApplyYAML(t.Context(), "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}`))
	kubeconfig, err := cluster.KubeconfigFor(User, testbed.Admins)
	testbed.Must(t, err)
	metrics, health := freePort(t, cluster), freePort(t, cluster)
	cmd := exec.Command(Binary(), slices.Concat([]string{
		"--kubeconfig", kubeconfig, "--metricsPort", metrics, "--healthzPort", health, "--qps", "10000", "--burst", "10000",
	}, opts.Args)...)
	cmd.Env = slices.Concat(os.Environ(), []string{"POD_NAMESPACE=" + namespace}, opts.Env)
	process, err := cluster.Run(fmt.Sprint(User, ".", metrics), cmd)
	testbed.Must(t, err)
	t.Cleanup(process.Kill)
	testbed.Must(t, process.Await(t.Context(), func() error {
		if !strings.Contains(process.Log(), "Started controller") {
			return errors.New("its log, at level info, does not say that it has started")
		}
		return nil
	}))
	return &Controller{Process: process, Address: "127.0.0.1:" + metrics}
}

func freePort(t testing.TB, cluster *testbed.Cluster) string {
	t.Helper()
	address, err := cluster.FreeAddress()
	testbed.Must(t, err)
	_, port, err := net.SplitHostPort(address)
	testbed.Must(t, err)
	return port
}

// Plugin runs `kubectl argo rollouts`, which is $FLOTILLA_ARGO_ROLLOUTS_PLUGIN. It skips the test without one.
func Plugin(t testing.TB, cluster *testbed.Cluster, args ...string) testbed.Result {
	t.Helper()
	path := os.Getenv("FLOTILLA_ARGO_ROLLOUTS_PLUGIN")
	if path == "" {
		t.Skip("set FLOTILLA_ARGO_ROLLOUTS_PLUGIN to kubectl-argo-rollouts")
	}
	result, err := testbed.Capture(cluster.Command(t.Context(), path, args...))
	testbed.Must(t, err)
	return result
}
