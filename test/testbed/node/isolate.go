package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// isolated is the value of $FLOTILLA_NODE inside the namespaces.
const isolated = "isolated"

// Isolated reports whether this process runs in the local node's namespaces, whose network has no way in or out.
func Isolated() bool { return os.Getenv("FLOTILLA_NODE") == isolated && os.Getpid() == 1 }

// rerunIsolated runs the test binary again in network, mount and PID namespaces
// of its own. When it ends, the kernel takes every container and mount with it.
func rerunIsolated(ctx context.Context) (int, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return 0, errors.New("the local node needs Linux and root")
	}
	for _, program := range []string{"unshare", "ip", "containerd", "ctr", "runc", "kubelet", "busybox"} {
		if _, err := exec.LookPath(program); err != nil {
			return 0, fmt.Errorf("%w; `make test-node` installs it", err)
		}
	}
	// Inside, there is no network to fetch modules from.
	if _, err := testbed.Program(ctx, "etcd"); err != nil {
		return 0, err
	}
	if _, err := output(exec.CommandContext(ctx, "go", "mod", "download")); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	args := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", self}
	cmd := exec.CommandContext(ctx, "unshare", append(args, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), "FLOTILLA_NODE="+isolated, "GOPROXY=off")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	testbed.TieToParent(cmd)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// kubeletSysctls are what the kubelet insists on, and would otherwise set for the whole machine.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// furnish sets up the namespaces' network, and hides the machine's folders that a node writes to.
func furnish(ctx context.Context) error {
	if os.Getpid() != 1 {
		return errors.New("FLOTILLA_NODE=" + isolated + " is for the testbed's own use: set it to local")
	}
	commands := []string{
		"mount -t tmpfs tmpfs /run",
		"mount -t tmpfs tmpfs /var/log",
		"mount -t tmpfs tmpfs /var/lib",
		"mount --make-rshared /var/lib",
		"ip link set lo up",
		"ip address add " + testbed.ServiceAddress + "/32 dev lo",
		// A bridge with no address of its own would change it whenever a pod comes or goes.
		"ip link add cni0 address 02:00:00:00:00:01 type bridge",
		"ip address add " + Address + "/16 dev cni0",
		"ip link set cni0 up",
	}
	for _, command := range commands {
		words := strings.Fields(command)
		if _, err := output(exec.CommandContext(ctx, words[0], words[1:]...)); err != nil {
			return err
		}
	}
	masks := map[string]string{"/etc/hosts": "127.0.0.1 localhost\n" + testbed.ServiceAddress + " kubernetes.default.svc"}
	for name, value := range kubeletSysctls {
		masks["/proc/sys/"+name] = value
	}
	for target, content := range masks {
		mask := filepath.Join("/run", filepath.Base(target))
		if err := os.WriteFile(mask, []byte(content+"\n"), 0o644); err != nil {
			return err
		}
		if _, err := output(exec.CommandContext(ctx, "mount", "--bind", mask, target)); err != nil {
			return err
		}
	}
	return nil
}
