package argocd

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A Component is one of Argo CD's processes.
type Component string

// The components. The Server has neither TLS nor logins.
const (
	Redis           Component = "redis-server"
	RepoServer      Component = "argocd-repo-server"
	Controller      Component = "argocd-application-controller"
	Server          Component = "argocd-server"
	ApplicationSets Component = "argocd-applicationset-controller"
	Notifications   Component = "argocd-notifications"
)

// Start starts a component with further arguments, and waits until it listens. Redis and the RepoServer are started
// too, where it needs them. A component that has been killed can be started again, on the same address.
func (a *Installation) Start(t testing.TB, c Component, args ...string) *testbed.Process {
	t.Helper()
	for _, needed := range c.needs() {
		if a.processes[needed] == nil {
			a.Start(t, needed)
		}
	}
	cmd := a.command(context.Background(), t, c, append(a.args(c), args...))
	p, err := a.cluster.Run(a.User(c), cmd)
	testbed.Must(t, err)
	a.processes[c] = p
	a.t.Cleanup(func() {
		p.Kill()
		if a.t.Failed() {
			lines := slices.Collect(strings.Lines(p.Log()))
			fmt.Fprintf(a.t.Output(), "--- log of %s\n%s", c, strings.Join(lines[max(0, len(lines)-15):], ""))
		}
	})
	testbed.Must(t, p.Await(t.Context(), func() error {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", a.Address(c))
		if err != nil {
			return err
		}
		return connection.Close()
	}))
	return p
}

// Process returns the component's newest process, or nil.
func (a *Installation) Process(c Component) *testbed.Process { return a.processes[c] }

// Address returns where a component listens, or will. For the three controllers, that is their metrics.
func (a *Installation) Address(c Component) string {
	if a.addresses[c] == "" {
		a.addresses[c] = a.freeAddress()
	}
	return a.addresses[c]
}

func (a *Installation) freeAddress() string {
	address, err := a.cluster.FreeAddress()
	testbed.Must(a.t, err)
	return address
}

func (c Component) needs() []Component {
	switch c {
	case RepoServer:
		return []Component{Redis}
	case Controller, Server:
		return []Component{RepoServer}
	}
	// The other two ask the RepoServer only for Git generators and for a commit's details.
	return nil
}

func (a *Installation) args(c Component) []string {
	port := func(address string) string { return address[strings.LastIndex(address, ":")+1:] }
	own, redis, repos := port(a.Address(c)), a.Address(Redis), a.Address(RepoServer)
	switch c {
	case Redis:
		return []string{"--bind", "127.0.0.1", "--port", own, "--save", "", "--appendonly", "no"}
	case RepoServer:
		return []string{"--port", own, "--metrics-port", port(a.freeAddress()), "--redis", redis}
	case Controller:
		return []string{"--metrics-port", own, "--redis", redis, "--repo-server", repos}
	case Server:
		return []string{
			"--port", own, "--metrics-port", port(a.freeAddress()), "--redis", redis, "--repo-server", repos,
			"--insecure", "--disable-auth", "--staticassets", a.home,
		}
	case ApplicationSets:
		return []string{
			"--metrics-addr", a.Address(c), "--probe-addr", a.freeAddress(), "--webhook-addr", a.freeAddress(),
			"--argocd-repo-server", repos, "--enable-progressive-syncs",
		}
	}
	return []string{"--metrics-port", own, "--argocd-repo-server", repos}
}
