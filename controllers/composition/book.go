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
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/shard"
)

// A book keeps the ledger in its ConfigMap.
type book struct {
	client client.Client
	cache  *shard.Shared[*corev1.ConfigMap]
	key    client.ObjectKey
	policy ledger.Policy

	// writing keeps this replica's workers from losing swaps to each other.
	writing sync.Mutex
}

// A change edits the ledger. It may be run any number of times, and its last run is the one that counts.
type change func(*ledger.Ledger)

// await makes a change, and has the reconcile run again after any change to the ledger.
func (b *book) await(ctx context.Context, edit change) error {
	return b.change(ctx, edit, func(_, _ *corev1.ConfigMap) bool { return true })
}

// amend makes a change, and has the reconcile run again only when the holder's entries come or go.
func (b *book) amend(ctx context.Context, holder types.UID, edit change) error {
	mentions := func(cm *corev1.ConfigMap) (n int) {
		for _, text := range cm.Data {
			n += strings.Count(text, string(holder))
		}
		return n
	}
	return b.change(ctx, edit, func(before, after *corev1.ConfigMap) bool { return mentions(before) != mentions(after) })
}

// change tries the edit on the cached ledger, so that one that changes nothing costs no request.
func (b *book) change(ctx context.Context, edit change, wakes func(before, after *corev1.ConfigMap) bool) error {
	cached, err := b.cache.Select(ctx, b.key, wakes)
	if apierrors.IsNotFound(err) {
		cached, err = &corev1.ConfigMap{}, nil
	}
	if err != nil {
		return err
	}
	if changed, err := b.edit(cached, edit); err != nil || !changed {
		return err
	}

	b.writing.Lock()
	defer b.writing.Unlock()
	lost := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(wait.Backoff{Duration: 5 * time.Millisecond, Jitter: 4, Steps: 20}, lost, func() error { return b.swap(ctx, edit) })
	if err != nil {
		return fmt.Errorf("writing the ledger, ConfigMap %s: %w", b.key, err)
	}
	return nil
}

func (b *book) swap(ctx context.Context, edit change) error {
	live := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.key.Namespace, Name: b.key.Name}}
	if err := b.client.Get(ctx, b.key, live); client.IgnoreNotFound(err) != nil {
		return err
	}
	switch changed, err := b.edit(live, edit); {
	case err != nil || !changed:
		return err
	case live.ResourceVersion == "":
		return b.client.Create(ctx, live)
	}
	return b.client.Update(ctx, live)
}

// edit applies a change to the ledger in cm. What has merely expired does not count as changed.
func (b *book) edit(cm *corev1.ConfigMap, edit change) (changed bool, err error) {
	l, err := ledger.Read(cm)
	if err != nil {
		return false, err
	}
	l.Policy = b.policy
	l.Expire(time.Now())
	if err := l.Write(cm); err != nil {
		return false, err
	}
	before := cm.Data
	edit(l)
	err = l.Write(cm)
	return !maps.Equal(before, cm.Data), err
}
