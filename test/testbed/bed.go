package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A Bed is a cluster and a fleet, with helpers that fail the test at an error.
// A package shares one:
//
//	var bed testbed.Bed
//
//	func TestMain(m *testing.M) {
//		bed.Main(m, testbed.Options{Level: testbed.SimulatedNodes, Replicas: 3})
//	}
type Bed struct {
	*Cluster
	// Fleet is nil unless Options.Replicas is set.
	Fleet *Fleet

	binary struct {
		sync.Once
		path string
		err  error
	}
}

// Main starts the bed, runs the package's tests and exits.
// A replica that crashed fails the package.
func (b *Bed) Main(m *testing.M, opts Options) {
	code := 1
	err := b.start(context.Background(), opts)
	if err == nil {
		code = m.Run()
	}
	if err == nil && b.Fleet != nil {
		err = b.Fleet.Crashed()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	if code != 0 && b.Fleet != nil {
		b.Fleet.writeLogs(os.Stderr, "")
	}
	if b.Cluster != nil {
		b.Stop()
	}
	os.Exit(code)
}

// New starts a bed for one test or benchmark alone.
func New(t testing.TB, opts Options) *Bed {
	t.Helper()
	b := &Bed{}
	err := b.start(t.Context(), opts)
	if b.Cluster != nil {
		t.Cleanup(b.Stop)
	}
	if b.Fleet != nil {
		t.Cleanup(func() { endFleet(t, b.Fleet) })
	}
	Must(t, err)
	return b
}

func (b *Bed) start(ctx context.Context, opts Options) (err error) {
	fleet := FleetOptions{Replicas: opts.Replicas, Args: opts.Args}
	if opts.Replicas > 0 {
		// Build first, or the control plane would compete with the compiler.
		if fleet.Binary, err = b.flotilla(); err != nil {
			return err
		}
	}
	if b.Cluster, err = Start(ctx, opts); err == nil && opts.Replicas > 0 {
		b.Fleet, err = b.StartFleet(ctx, fleet)
	}
	return err
}

func (b *Bed) flotilla() (string, error) {
	b.binary.Do(func() { b.binary.path, b.binary.err = Flotilla(context.Background()) })
	return b.binary.path, b.binary.err
}

// NewFleet starts a fleet that ends with the test, in a new namespace unless opts name one.
// Fleets that run side by side need --watch-namespaces or --instance-id to keep apart.
func (b *Bed) NewFleet(t testing.TB, opts FleetOptions) *Fleet {
	t.Helper()
	if opts.Namespace == "" {
		opts.Namespace = b.Namespace(t)
	}
	var err error
	if opts.Binary == "" {
		opts.Binary, err = b.flotilla()
		Must(t, err)
	}
	fleet, err := b.StartFleet(t.Context(), opts)
	if fleet != nil {
		t.Cleanup(func() { endFleet(t, fleet) })
	}
	Must(t, err)
	return fleet
}

func endFleet(t testing.TB, fleet *Fleet) {
	if err := fleet.Crashed(); err != nil {
		t.Error(err)
	}
	fleet.Stop()
	if t.Failed() {
		fleet.writeLogs(t.Output(), "")
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace creates a namespace for the test. If the test fails, what the fleet
// logged about the namespace is shown. It is never deleted, which would cost
// more than the rest of most tests.
func (b *Bed) Namespace(t testing.TB) string {
	t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: strings.Trim(name[:min(len(name), 30)], "-") + "-"}}
	Must(t, b.Client.Create(t.Context(), ns))
	t.Cleanup(func() {
		if t.Failed() && b.Fleet != nil {
			b.Fleet.writeLogs(t.Output(), ns.Name)
		}
	})
	return ns.Name
}

// Apply applies YAML documents, in the namespace unless they name another.
func (b *Bed) Apply(t testing.TB, namespace, text string) {
	t.Helper()
	Must(t, b.ApplyYAML(t.Context(), namespace, text))
}

// Flotilla runs the command line against the cluster.
func (b *Bed) Flotilla(t testing.TB, args ...string) Result {
	t.Helper()
	path, err := b.flotilla()
	Must(t, err)
	return b.capture(t, path, args)
}

// Kubectl runs kubectl against the cluster.
func (b *Bed) Kubectl(t testing.TB, args ...string) Result {
	t.Helper()
	path, err := Program(context.Background(), "kubectl") // Cleanups run kubectl too.
	Must(t, err)
	return b.capture(t, path, args)
}

// Need skips the test unless the program is on PATH.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

// Helm runs the helm on PATH against the cluster, or skips the test.
func (b *Bed) Helm(t testing.TB, args ...string) Result {
	t.Helper()
	Need(t, "helm")
	return b.capture(t, "helm", args)
}

func (b *Bed) capture(t testing.TB, program string, args []string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout) // Cleanups run commands too.
	defer cancel()
	result, err := Capture(b.Command(ctx, program, args...))
	Must(t, err)
	return result
}

// ConfigFor is [Cluster.KubeconfigFor] for a client in the test's own process, with no limit on its rate.
func (b *Bed) ConfigFor(t testing.TB, user string, groups ...string) *rest.Config {
	t.Helper()
	kubeconfig, err := b.KubeconfigFor(user, groups...)
	Must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Must(t, err)
	config.QPS = -1
	return config
}
