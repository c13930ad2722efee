package ui

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
)

const (
	clusterPeriod = 10 * time.Second
	// clusterLife is also how long the counts of a replica that has gone are still added in.
	clusterLife = time.Minute
)

type clusterInfo struct {
	Connection struct {
		Status  string      `json:"status"`
		Message string      `json:"message"`
		At      metav1.Time `json:"attemptedAt"`
	} `json:"connectionState"`
	Cache struct {
		Objects int         `json:"resourcesCount"`
		Kinds   int         `json:"apisCount"`
		Since   metav1.Time `json:"lastCacheSyncTime,omitzero"`
	} `json:"cacheInfo"`
	Version      string   `json:"serverVersion"`
	Applications int      `json:"applicationsCount"`
	APIs         []string `json:"apiVersions,omitempty"`
}

// A share is one replica's part of a cluster's counts. Its time is Redis's, the one clock that all replicas can read.
type share struct {
	Applications, Objects, Kinds int
	At                           time.Time
}

func (p *Publisher) reportClusters(ctx context.Context) {
	replica := rand.Text()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if p.down.Load() {
			return
		}
		for _, cluster := range p.host.Clusters(ctx) {
			if err := p.reportCluster(ctx, replica, cluster); err != nil {
				p.note(ctx, err)
				return
			}
		}
	}, clusterPeriod)
}

func (p *Publisher) reportCluster(ctx context.Context, replica string, cluster live.Description) error {
	total, err := p.store.sumShares(ctx, cluster.Server, replica, share{Applications: cluster.Applications, Objects: cluster.Objects, Kinds: cluster.Kinds})
	if err != nil {
		return err
	}
	info := clusterInfo{Version: cluster.Version, Applications: total.Applications, APIs: cluster.APIs}
	info.Cache.Objects, info.Cache.Kinds, info.Cache.Since = total.Objects, total.Kinds, metav1.NewTime(time.Now().Add(-cluster.Age))
	info.Connection.Status, info.Connection.At = "Successful", metav1.Now()
	if cluster.Err != nil {
		info.Connection.Status, info.Connection.Message = "Failed", cluster.Err.Error()
	}
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	return p.store.put(ctx, clusterPrefix+cluster.Server, encoded, clusterLife)
}

// sumShares stores a replica's share, and returns the sum of all that are recent.
func (s *store) sumShares(ctx context.Context, server, replica string, own share) (total share, err error) {
	key := s.prefix + "flotilla|cluster-shares|" + server
	if own.At, err = s.Time(ctx).Result(); err != nil {
		return total, err
	}
	encoded, _ := json.Marshal(own) // numbers and a time
	batch := s.Pipeline()
	batch.HSet(ctx, key, replica, encoded)
	batch.Expire(ctx, key, clusterLife)
	all := batch.HGetAll(ctx, key)
	if _, err := batch.Exec(ctx); err != nil {
		return total, err
	}
	for name, text := range all.Val() {
		var other share
		if json.Unmarshal([]byte(text), &other) != nil || own.At.Sub(other.At) > clusterLife {
			batch.HDel(ctx, key, name)
			continue
		}
		total = share{Applications: total.Applications + other.Applications, Objects: total.Objects + other.Objects, Kinds: max(total.Kinds, other.Kinds)}
	}
	_, err = batch.Exec(ctx)
	return total, err
}
