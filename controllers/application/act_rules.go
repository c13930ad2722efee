package application

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/shard"
)

// lastRules keeps a copy of argocd-cm's rules beside it. Uninstalling Argo CD deletes that ConfigMap, and without
// its rules a sync would overwrite ignored fields, prune excluded kinds and stop impersonating.
type lastRules struct {
	client client.Client
	log    logr.Logger

	mu sync.Mutex
	// handled holds the versions of argocd-cm and its copy that need no other write before retryAt, if that is set.
	handled [2]string
	retryAt time.Time
	// seen is the last argocd-cm. It stands in for a copy that has not changed since, and so may be older.
	seen *corev1.ConfigMap
}

func (l *lastRules) recall(saved *corev1.ConfigMap) *corev1.ConfigMap {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen != nil && l.handled[1] == saved.ResourceVersion {
		return l.seen
	}
	return saved
}

// save is no part of a plan, as it is about no one Application. It holds up no other reconcile, and fails none.
func (l *lastRules) save(ctx context.Context, cm, saved *corev1.ConfigMap) {
	if cm == nil || !l.claim(cm, saved) {
		return
	}
	next := saved.DeepCopy()
	next.Namespace, next.Name, next.Data = cm.Namespace, settings.CopyConfigMap, settings.Served(cm.Data)
	var err error
	switch {
	case maps.Equal(next.Data, saved.Data):
	case saved.ResourceVersion == "":
		err = l.client.Create(ctx, next)
	default:
		err = l.client.Update(ctx, next)
	}
	if err == nil && next.ResourceVersion != saved.ResourceVersion {
		l.log.Info("copied the rules of argocd-cm, so that they outlast it", "object", client.ObjectKeyFromObject(next).String())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.seen != cm:
	case err == nil:
		l.retryAt = time.Time{}
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || shard.Interrupted(ctx, err):
		l.retryAt = time.Now()
	default:
		l.log.Error(err, "cannot keep a copy of argocd-cm: a replica that starts after its deletion would lack its rules")
	}
}

// claim reports whether the caller is the one to bring the copy up to date.
func (l *lastRules) claim(cm, saved *corev1.ConfigMap) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	versions := [2]string{cm.ResourceVersion, saved.ResourceVersion}
	if versions == l.handled && (l.retryAt.IsZero() || time.Now().Before(l.retryAt)) {
		return false
	}
	l.handled, l.retryAt, l.seen = versions, time.Now().Add(10*time.Minute), cm
	return true
}
