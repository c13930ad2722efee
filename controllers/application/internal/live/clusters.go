// Package live connects to destination clusters, and caches the objects of this replica's Applications there.
//
// A kind is watched on a cluster while some Application uses it, and only for objects whose app-slot label
// names one of this replica's slots.
package live

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/destination"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	discoveryTimeout = 15 * time.Second
	// requestTimeout outlasts the API server's own minute, which leaves room for webhooks of 30 s.
	requestTimeout = 65 * time.Second
)

// ErrPending means that a cluster is not ready to be read yet. The Application is woken when it is.
var ErrPending = errors.New("waiting for the destination cluster")

// Clusters holds one connection for each cluster that is in use.
type Clusters struct {
	fleet  *shard.Fleet
	wakeIn func(Queue, client.ObjectKey)
	lanes  lanes
	packer *packer

	mu   sync.Mutex
	open map[settings.Cluster]*cluster
}

// New returns no connections. wake is told of each Application whose objects or cluster have changed.
func New(fleet *shard.Fleet, wake func(Queue, client.ObjectKey)) *Clusters {
	return &Clusters{
		fleet: fleet, wakeIn: wake, lanes: lanes{wake: wake, byName: map[laneName]*lane{}},
		packer: newPacker(fleet.Memory().Size()), open: map[settings.Cluster]*cluster{},
	}
}

func (cs *Clusters) wake(key client.ObjectKey) {
	cs.wakeIn(Refreshes, key)
	cs.wakeIn(Operations, key)
}

type cluster struct {
	settings.Cluster
	fleet  *shard.Fleet
	packer *packer
	// users counts views, under the lock of Clusters.
	users int

	config    *rest.Config
	mapper    *mapper
	clients   atomic.Pointer[clients]
	discovery *discovery.DiscoveryClient
	// ctx ends when the last view has left.
	ctx   context.Context
	close context.CancelFunc

	pulse    pulse
	audience audience
	mirrors  mirrors
	catalog  catalog
	searches searches
	// censuses holds a *census by namespace.
	censuses sync.Map
}

// clients remember where each kind is served, so they are replaced when that changes.
type clients struct {
	own client.Client
	// accounts holds an applier.Client by user.
	accounts sync.Map
}

func (c *cluster) client() client.Client { return c.clients.Load().own }

func (c *cluster) renewClients() error {
	own, err := c.clientFor(c.config)
	if err == nil {
		c.clients.Store(&clients{own: own})
	}
	return err
}

func (cs *Clusters) acquire(spec settings.Cluster) (*cluster, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.open[spec]
	if c == nil {
		c = &cluster{Cluster: spec, fleet: cs.fleet, packer: cs.packer, mirrors: mirrors{byKind: map[servedKind]*mirror{}}}
		if err := c.connect(); err != nil {
			return nil, err
		}
		cs.open[spec] = c
	}
	c.users++
	return c, nil
}

func (cs *Clusters) release(c *cluster) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.users--; c.users == 0 {
		delete(cs.open, c.Cluster)
		c.close()
	}
}

// connect makes no request itself.
func (c *cluster) connect() error {
	config, err := destination.RESTConfig(c.Cluster, c.fleet.Config())
	if err != nil {
		return err
	}
	if c.config, err = c.fleet.Gate(config); err != nil {
		return err
	}
	c.config.Transport = watchdog{c.config.Transport, c}
	c.config.WarningHandlerWithContext = rest.NoWarnings{}
	httpClient, err := boundedClient(c.config, discoveryTimeout)
	if err != nil {
		return err
	}
	if c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(c.config, httpClient); err != nil {
		return err
	}
	c.mapper = &mapper{discovery: c.discovery, onChange: func() {
		_ = c.renewClients() // It has succeeded with this configuration before.
		c.catalog.expire()
	}}
	if err := c.renewClients(); err != nil {
		return err
	}
	c.ctx, c.close = context.WithCancel(context.Background())
	c.pulse.err = ErrPending
	c.probe()
	return nil
}

// boundedClient is for everything but watches.
func boundedClient(config *rest.Config, timeout time.Duration) (*http.Client, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout
	return rest.HTTPClientFor(config)
}

func (c *cluster) clientFor(config *rest.Config) (client.Client, error) {
	httpClient, err := boundedClient(config, requestTimeout)
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{HTTPClient: httpClient, Mapper: c.mapper})
}

// applierFor acts as user, or with "" as the cluster's own credentials. All share the cluster's connections.
func (c *cluster) applierFor(user string) (applier.Client, error) {
	if user == "" {
		return applier.New(c.client(), argocd.FieldManager), nil
	}
	accounts := &c.clients.Load().accounts
	known, _ := accounts.Load(user)
	if applier, ok := known.(applier.Client); ok {
		return applier, nil
	}
	config := rest.CopyConfig(c.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user}
	as, err := c.clientFor(config)
	if err != nil {
		return applier.Client{}, err
	}
	applier := applier.New(as, argocd.FieldManager)
	accounts.Store(user, applier)
	return applier, nil
}

func (c *cluster) home() bool { return c.Server == v1alpha1.InClusterServer }

// Stats describes one connection, for metrics.
type Stats struct {
	Name, Server, Version string
	Connected             bool
	// Kinds and Objects are those that this replica caches.
	Kinds, Objects int
	// Age is that of the oldest cache.
	Age time.Duration
	// Events counts changes by group and kind.
	Events map[[2]string]int64
}

// Stats describes the open connections, one for each server.
func (cs *Clusters) Stats() []Stats {
	cs.mu.Lock()
	open := slices.Collect(maps.Values(cs.open))
	cs.mu.Unlock()
	byServer := map[string]Stats{}
	for _, c := range open {
		version, err := c.pulse.read()
		stats := Stats{Name: c.Name, Server: c.Server, Version: version, Connected: err == nil}
		c.mirrors.describe(&stats)
		byServer[c.Server] = stats
	}
	return slices.Collect(maps.Values(byServer))
}
