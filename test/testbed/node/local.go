package node

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// These addresses exist only in the local node's network namespace, and recur in config.
const (
	// Address is the node's. Pods reach a test's servers there.
	Address = "10.88.0.1"
	// Registry speaks plain HTTP to tests, pods and containerd, and stands in for docker.io.
	Registry = Address + ":5000"

	nodeName  = "node"
	configDir = "/run/node"
)

//go:embed config
var config embed.FS

func (b *Bed) startLocal(ctx context.Context, opts testbed.Options) error {
	if err := furnish(ctx); err != nil {
		return err
	}
	if err := writeConfig(); err != nil {
		return err
	}
	if err := serveRegistry(); err != nil {
		return err
	}
	opts.Level, opts.Audit, opts.NoCRDs = testbed.RealNodes, true, true
	var err error
	if b.Cluster, err = testbed.Start(ctx, opts); err != nil {
		return err
	}
	if err := b.startContainerd(ctx); err != nil {
		return err
	}
	kubeconfig, err := b.KubeconfigFor(testbed.ControlPlaneUser, testbed.Admins)
	if err != nil {
		return err
	}
	b.kubelet, err = b.Run("kubelet", exec.Command("kubelet", "--config", configDir+"/kubelet.yaml",
		"--kubeconfig", kubeconfig, "--hostname-override", nodeName, "--node-ip", Address))
	if err != nil {
		return err
	}
	return b.kubelet.Await(ctx, func() error { return b.NodeReady(ctx, nodeName) })
}

func writeConfig() error {
	files, err := fs.Sub(config, "config")
	if err != nil {
		return err
	}
	if err := os.CopyFS(configDir, files); err != nil {
		return err
	}
	// Without the host table, containerd would look up the public registry.
	hosts := "server = \"http://" + Registry + "\"\n[host.\"http://" + Registry + "\"]\n"
	for _, host := range []string{"docker.io", Registry} {
		dir := configDir + "/registries/" + host
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(dir+"/hosts.toml", []byte(hosts), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func serveRegistry() error {
	listener, err := net.Listen("tcp", Registry)
	if err != nil {
		return err
	}
	go func() {
		_ = http.Serve(listener, registry.New(registry.Logger(log.New(io.Discard, "", 0)))) // It ends with the process.
	}()
	return nil
}

func (b *Bed) startContainerd(ctx context.Context) error {
	containerd, err := b.Run("containerd", exec.Command("containerd", "--config", configDir+"/containerd.toml"))
	if err != nil {
		return err
	}
	if err := containerd.Await(ctx, func() error { _, err := output(b.ctr(ctx, nodeName, "version")); return err }); err != nil {
		return err
	}
	pause, err := busybox(nil, "sleep", "infinity")
	if err != nil {
		return err
	}
	return b.load(ctx, pause, "flotilla.test/pause:1")
}

// removeContainers has containerd remove the containers' cgroups, the one thing that would outlive the namespaces.
func (b *Bed) removeContainers(ctx context.Context) {
	b.kubelet.Kill()
	if ids, _ := output(b.ctr(ctx, nodeName, "tasks", "list", "--quiet")); ids != "" {
		_, _ = output(b.ctr(ctx, nodeName, append([]string{"tasks", "delete", "--force"}, strings.Fields(ids)...)...))
	}
}
