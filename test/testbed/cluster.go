// Package testbed runs a real Kubernetes control plane and fleets of real
// flotilla processes on loopback, for tests, benchmarks and the demo.
package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/flotilla-dev/flotilla/api/crds"
)

const (
	// Admins is the group whose users may do anything.
	Admins = "system:masters"
	// ServiceAddress is the address of the kubernetes Service.
	ServiceAddress = "10.96.0.1"
)

// A Level says how much of a cluster runs. Each costs more CPU than the last.
type Level int

const (
	// APIOnly runs etcd and the API server.
	APIOnly Level = iota
	// StandIn adds a loop that reports ReplicaSets and ReplicationControllers
	// as available at once. There are no pods and no garbage collection.
	StandIn
	// Controllers adds kube-controller-manager. Pods are created, and stay pending.
	Controllers
	// SimulatedNodes adds the scheduler and kwok, whose pods act as PlayAnnotation describes.
	SimulatedNodes
	// RealNodes adds the scheduler but not kwok, and serves on ServiceAddress,
	// which must be local. Package node arranges that and brings the kubelet.
	RealNodes
)

// Options describe a cluster, and the fleet that a Bed starts on it.
type Options struct {
	Level Level
	// Audit records every request from outside the control plane, for Cluster.Audit.
	Audit bool
	// NoCRDs leaves Flotilla's CRDs out.
	NoCRDs bool
	// Manifests are applied before any controller starts. CRDs belong here:
	// the garbage collector takes 30 s to notice a later one.
	Manifests []string
	// Schemes add kinds to the client, which knows the built-in ones.
	Schemes []func(*runtime.Scheme) error
	// APIServerArgs are added to kube-apiserver's.
	APIServerArgs []string

	// Replicas is the size of the Bed's fleet. With 0 there is none.
	Replicas int
	// Args are added to each replica's `flotilla run`.
	Args []string
}

// A Cluster is a running control plane. Its fields act as the user "admin".
type Cluster struct {
	// Dir holds the cluster's data, logs and kubeconfigs, until Stop.
	Dir        string
	Kubeconfig string
	Config     *rest.Config
	Client     client.WithWatch

	opts      Options
	ca        *authority
	address   string
	etcdURLs  [2]string // client, peer
	etcd      *Process
	apiServer *Process
	watched   atomic.Int64

	mu       sync.Mutex
	cleanups []func()
}

// Start returns a cluster that is ready for use. The context bounds only the start.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	c, err := newCluster(opts)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{c.prepare, c.StartAPIServer, c.install, c.startControllers} {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

// Connect returns a Cluster for one that runs already. Of opts, only Schemes and Manifests apply.
func Connect(ctx context.Context, kubeconfig []byte, opts Options) (*Cluster, error) {
	opts.NoCRDs = true
	c, err := newCluster(opts)
	if err != nil {
		return nil, err
	}
	c.Kubeconfig = c.path("admin.kubeconfig")
	if err = os.WriteFile(c.Kubeconfig, kubeconfig, 0o600); err == nil {
		err = c.connect()
	}
	if err == nil {
		err = c.install(ctx)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func newCluster(opts Options) (*Cluster, error) {
	log.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "flotilla-")
	return &Cluster{Dir: dir, opts: opts}, err
}

// Stop ends every process of the cluster and of its fleets, and removes its
// folder unless $FLOTILLA_KEEP is set.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
	if os.Getenv("FLOTILLA_KEEP") != "" {
		fmt.Fprintln(os.Stderr, "Logs are kept in", c.Dir)
	} else if err := os.RemoveAll(c.Dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func (c *Cluster) onStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) prepare(context.Context) (err error) {
	for i := range c.etcdURLs {
		address, err := c.FreeAddress()
		if err != nil {
			return err
		}
		c.etcdURLs[i] = "http://" + address
	}
	if c.opts.Level == RealNodes {
		c.address = ServiceAddress + ":443"
	} else if c.address, err = c.FreeAddress(); err != nil {
		return err
	}
	if c.ca, err = newAuthority(); err != nil {
		return err
	}
	if err := c.ca.writeServerFiles(c.Dir); err != nil {
		return err
	}
	if err := os.WriteFile(c.path("audit.yaml"), []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	if c.Kubeconfig, err = c.KubeconfigFor("admin", Admins); err != nil {
		return err
	}
	return c.connect()
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	scheme := runtime.NewScheme()
	builder := append(runtime.NewSchemeBuilder(clientgoscheme.AddToScheme), c.opts.Schemes...)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.countingWatches(c.Config), client.Options{Scheme: scheme})
	return err
}

func (c *Cluster) install(ctx context.Context) error {
	manifests := c.opts.Manifests
	if !c.opts.NoCRDs {
		manifests = append([]string{string(crds.YAML())}, manifests...)
	}
	for _, manifest := range manifests {
		if err := c.ApplyYAML(ctx, "default", manifest); err != nil {
			return err
		}
	}
	return nil
}
