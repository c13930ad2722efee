package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
)

// isolatedMark keeps a failed isolation from starting another.
const isolatedMark = "FLOTILLA_ISOLATED"

// LoopbackOnly returns an error if a program that listens on all addresses could be reached from outside.
func LoopbackOnly() error {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if ip, ok := address.(*net.IPNet); !ok || !ip.IP.IsLoopback() {
			return fmt.Errorf("this network has the address %s: call testbed.Isolate in TestMain", address)
		}
	}
	return err
}

// Isolate runs the test binary again in a network namespace that has only loopback, and exits with its code.
// Inside, it returns. TestMain calls it first, if its tests start Argo CD or Argo Rollouts. It needs Linux and root.
func Isolate() {
	if os.Getenv(isolatedMark) != "" {
		return
	}
	code, err := rerunOnLoopback(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "making a network namespace:", err)
		code = 1
	}
	os.Exit(code)
}

func rerunOnLoopback(ctx context.Context) (int, error) {
	// Inside, there is no network to fetch modules from.
	_, sandboxErr := Program(ctx, "etcd")
	flotilla, flotillaErr := Flotilla(ctx)
	self, err := os.Executable()
	if err := errors.Join(sandboxErr, flotillaErr, err); err != nil {
		return 0, err
	}
	args := []string{"--net", "sh", "-ec", `ip link set lo up; exec "$@"`, "sh", self}
	cmd := exec.CommandContext(ctx, "unshare", append(args, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), isolatedMark+"=true", "GOPROXY=off", "FLOTILLA_BIN="+flotilla)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	TieToParent(cmd)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
