// Package live connects to destination clusters, and caches the objects of this replica's Applications there.
//
// A kind is watched on a cluster while some Application uses it, and only for objects whose app-slot label
// names one of this replica's slots.
package live

import (
	"context"
	"errors"
	"net/http"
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
	"github.com/flotilla-dev/flotilla/internal/limit"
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
	*shared
	wakeIn func(Queue, client.ObjectKey)
	quotas quotas

	mu   sync.Mutex
	open map[settings.Cluster]*cluster
}

// shared is what all clusters use.
type shared struct {
	fleet    *shard.Fleet
	newCache func(shard.MirrorOptions) (objectCache, error)
	packer   *packer
	// tasks are probes, searches and waits for lists. They belong to a cluster, and so to no one Application.
	tasks limit.Tasks
}

// New returns no connections. wake is told of each Application whose objects or cluster have changed.
func New(fleet *shard.Fleet, wake func(Queue, client.ObjectKey)) *Clusters {
	return &Clusters{
		shared: &shared{
			fleet: fleet, packer: newPacker(fleet.Memory().Size()),
			newCache: func(opts shard.MirrorOptions) (objectCache, error) { return fleet.Mirror(opts) },
		},
		wakeIn: wake, quotas: quotas{wake: wake, byName: map[quotaName]*quota{}}, open: map[settings.Cluster]*cluster{},
	}
}

// Close ends all work in the background.
func (cs *Clusters) Close() { cs.tasks.Stop() }

func (cs *Clusters) wake(key client.ObjectKey) {
	cs.wakeIn(Refreshes, key)
	cs.wakeIn(Operations, key)
}

type cluster struct {
	settings.Cluster
	*shared
	// users counts views, under the lock of Clusters.
	users int

	config    *rest.Config
	mapper    *mapper
	clients   atomic.Pointer[clients]
	discovery *discovery.DiscoveryClient
	// ctx ends when the last view has left.
	ctx   context.Context
	close context.CancelFunc

	connection  connection
	subscribers subscribers
	mirrors     mirrors
	catalog     catalog
	searches    searches
	// orphans holds an *orphanList by namespace.
	orphans sync.Map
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
		c = &cluster{Cluster: spec, shared: cs.shared, mirrors: mirrors{byKind: map[servedKind]*mirror{}}}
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
	c.config.Transport = probingTransport{c.config.Transport, c}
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
	c.connection.err = ErrPending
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
	if account, ok := known.(applier.Client); ok {
		return account, nil
	}
	config := rest.CopyConfig(c.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user}
	as, err := c.clientFor(config)
	if err != nil {
		return applier.Client{}, err
	}
	account := applier.New(as, argocd.FieldManager)
	accounts.Store(user, account)
	return account, nil
}

func (c *cluster) home() bool { return c.Server == v1alpha1.InClusterServer }

// watchedNamespaces is empty where the whole cluster may be watched.
func (c *cluster) watchedNamespaces() []string {
	if only := c.Namespaces(); len(only) > 0 || !c.home() {
		return only
	}
	return c.fleet.WatchNamespaces()
}
