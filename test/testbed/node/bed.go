// Package node gives tests a cluster that runs real containers: a kubelet and
// containerd beside the sandbox, or a kind cluster of the user's.
package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A Bed is a testbed whose pods are real. It has no Fleet: tests install the chart.
type Bed struct {
	testbed.Bed
	// kindNodes are the containers of a kind cluster. There are none on the local node.
	kindNodes []string
	kubelet   *testbed.Process
}

// Main starts the bed, runs the package's tests and exits. $FLOTILLA_NODE chooses the cluster:
//
//	local      a node in namespaces of its own, which needs Linux and root
//	kind:NAME  the kind cluster of that name
//
// Without it the package is skipped. Of opts, only Schemes and Manifests apply.
func (b *Bed) Main(m *testing.M, opts testbed.Options) {
	code, err := b.main(context.Background(), m, opts)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func (b *Bed) main(ctx context.Context, m *testing.M, opts testbed.Options) (code int, err error) {
	switch target := os.Getenv("FLOTILLA_NODE"); {
	case target == "":
		fmt.Println("Skipped: these tests need a real node. Run `make test-node`.")
		return 0, nil
	case target == "local":
		return rerunIsolated(ctx)
	case target == isolated:
		err = b.startLocal(ctx, opts)
	case strings.HasPrefix(target, "kind:"):
		err = b.connectKind(ctx, strings.TrimPrefix(target, "kind:"), opts)
	default:
		err = fmt.Errorf("FLOTILLA_NODE is %q, and not local or kind:NAME", target)
	}
	if b.Cluster != nil {
		defer b.Stop()
	}
	if err != nil {
		return 0, err
	}
	if b.Local() {
		defer b.removeContainers(ctx)
	}
	return m.Run(), nil
}

// Local reports whether the node is the local one. Only there do tests have the
// audit log, Registry, and a route to pods and from them.
func (b *Bed) Local() bool { return b.kindNodes == nil }

// NeedLocal skips a test that cannot run on a kind cluster.
func (b *Bed) NeedLocal(t testing.TB) {
	t.Helper()
	if !b.Local() {
		t.Skip("this test needs the local node")
	}
}

func (b *Bed) connectKind(ctx context.Context, name string, opts testbed.Options) error {
	config, err := output(exec.CommandContext(ctx, "kind", "get", "kubeconfig", "--name", name))
	if err != nil {
		return err
	}
	nodes, err := output(exec.CommandContext(ctx, "kind", "get", "nodes", "--name", name))
	if err != nil {
		return err
	}
	b.kindNodes = strings.Fields(nodes)
	b.Cluster, err = testbed.Connect(ctx, []byte(config), opts)
	return err
}

// ctr prepares containerd's client on a node.
func (b *Bed) ctr(ctx context.Context, node string, args ...string) *exec.Cmd {
	args = append([]string{"--namespace", "k8s.io"}, args...)
	if b.Local() {
		return exec.CommandContext(ctx, "ctr", args...)
	}
	return exec.CommandContext(ctx, "docker", append([]string{"exec", "-i", node, "ctr"}, args...)...)
}

// output runs a command, and quotes it if it fails.
func output(cmd *exec.Cmd) (string, error) {
	result, err := testbed.Capture(cmd)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s: %s", cmd, result)
	}
	return result.Stdout, err
}
