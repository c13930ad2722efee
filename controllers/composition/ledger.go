package composition

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// A ledgerClient reads and writes the ledger's ConfigMap.
type ledgerClient struct {
	client client.Client
	cache  *shard.Shared[*corev1.ConfigMap]
	key    client.ObjectKey
	policy ledger.Policy

	// writing keeps this replica's workers from conflicting with each other.
	writing sync.Mutex
}

func anyChange(_, _ *corev1.ConfigMap) bool { return true }

// entriesChange tells whether a holder's entries have come or gone.
func entriesChange(holder types.UID) func(before, after *corev1.ConfigMap) bool {
	mentions := func(cm *corev1.ConfigMap) (n int) {
		for _, text := range cm.Data {
			n += strings.Count(text, string(holder))
		}
		return n
	}
	return func(before, after *corev1.ConfigMap) bool { return mentions(before) != mentions(after) }
}

// cached returns the ledger, and has the reconcile run again after a change to it that wakes.
func (c *ledgerClient) cached(ctx context.Context, now time.Time, wakes func(before, after *corev1.ConfigMap) bool) (*ledger.Ledger, error) {
	cm, err := c.cache.Select(ctx, c.key, wakes)
	if apierrors.IsNotFound(err) {
		cm = &corev1.ConfigMap{}
	} else if err != nil {
		return nil, err
	}
	return c.decode(cm, now)
}

func (c *ledgerClient) decode(cm *corev1.ConfigMap, now time.Time) (*ledger.Ledger, error) {
	l, err := ledger.Read(cm)
	if err == nil {
		l.Policy = c.policy
		l.Expire(now)
	}
	return l, err
}

// update edits the live ledger by compare-and-swap. The last run of edit is the one that counts.
func (c *ledgerClient) update(ctx context.Context, edit func(*ledger.Ledger)) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := reconcile.RetryOnConflict(func() error { return c.swap(ctx, edit) }); err != nil {
		return fmt.Errorf("writing the ledger, ConfigMap %s: %w", c.key, err)
	}
	return nil
}

// swap writes nothing for what has merely expired.
func (c *ledgerClient) swap(ctx context.Context, edit func(*ledger.Ledger)) error {
	live := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: c.key.Namespace, Name: c.key.Name}}
	if err := c.client.Get(ctx, c.key, live); client.IgnoreNotFound(err) != nil {
		return err
	}
	l, err := c.decode(live, time.Now())
	if err != nil {
		return err
	}
	if err := l.Write(live); err != nil {
		return err
	}
	before := live.Data
	edit(l)
	switch err := l.Write(live); {
	case err != nil || maps.Equal(before, live.Data):
		return err
	case live.ResourceVersion == "":
		return c.client.Create(ctx, live)
	}
	return c.client.Update(ctx, live)
}
