package live

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
		version, err := c.connection.read()
		stats := Stats{Name: c.Name, Server: c.Server, Version: version, Connected: err == nil}
		c.mirrors.describe(&stats)
		byServer[c.Server] = stats
	}
	return slices.Collect(maps.Values(byServer))
}

// describedAPIsLife is how old the APIs in a Description may be.
const describedAPIsLife = 10 * time.Minute

// A Description is a cluster as this replica uses it, for Argo CD's UI.
type Description struct {
	Stats
	Applications int
	APIs         []string
	// Err says why the cluster does not answer.
	Err error
}

// Describe describes the clusters that are in use, but for those that have yet to answer or fail.
func (cs *Clusters) Describe(ctx context.Context) (all []Description) {
	cs.mu.Lock()
	users := map[*cluster]int{}
	for _, c := range cs.open {
		users[c] = c.users
	}
	cs.mu.Unlock()
	for c, applications := range users {
		d := Description{Stats: Stats{Name: c.Name, Server: c.Server}, Applications: applications}
		if d.Version, d.Err = c.connection.read(); errors.Is(d.Err, ErrPending) {
			continue
		}
		if c.mirrors.describe(&d.Stats); d.Err == nil {
			d.Err = c.readCatalog(ctx, time.Now().Add(-describedAPIsLife), func(cat *catalog) { d.APIs = cat.apis })
		}
		all = append(all, d)
	}
	return all
}

// Reader reads the cluster live. It may be used after the session has been closed.
func (s *Session) Reader() client.Reader { return s.cluster.client() }
