package notifyclient

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/notify"
)

const (
	// rereadAfter is how long a namespace's configuration is taken to be unchanged. Watching for changes would take
	// the right to list every Secret.
	rereadAfter = 10 * time.Second
	forgetAfter = 10 * time.Minute
)

// teamConfigs keeps the configurations that lie in the objects' own namespaces.
type teamConfigs struct {
	reader client.Reader
	opts   Options

	mu   sync.Mutex
	read map[string]reading
}

// A reading has a nil config where there is no ConfigMap.
type reading struct {
	config *config
	at     time.Time
}

func (t *teamConfigs) allows(namespace string) bool {
	return slices.Contains(t.opts.SelfServiceNamespaces, namespace) || slices.Contains(t.opts.SelfServiceNamespaces, "*")
}

// get returns nil if there is no ConfigMap. The config of a namespace that is not allowed has a fault that says so.
func (t *teamConfigs) get(ctx context.Context, namespace string, now time.Time) (*config, error) {
	t.mu.Lock()
	last := t.read[namespace]
	t.mu.Unlock()
	if age := now.Sub(last.at); age < rereadAfter || age < forgetAfter && last.config == nil && !t.allows(namespace) {
		return last.config, nil
	}
	c, err := t.load(ctx, namespace, last.config)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.read, func(_ string, r reading) bool { return now.Sub(r.at) > forgetAfter })
	t.read[namespace] = reading{c, now}
	return c, nil
}

func (t *teamConfigs) load(ctx context.Context, namespace string, last *config) (*config, error) {
	configMap, secret := &corev1.ConfigMap{}, &corev1.Secret{}
	switch err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: t.opts.ConfigMap}, configMap); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && !t.allows(namespace):
		return nil, nil
	case err != nil:
		return nil, err
	case !t.allows(namespace):
		return &config{Config: notify.Config{Own: true, Fault: fmt.Errorf(
			"the ConfigMap %s/%s is not served; an administrator can add its namespace to --self-service-notification-namespaces", namespace, t.opts.ConfigMap)}}, nil
	}
	if err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: t.opts.Secret}, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return parse(t.opts.Engine, configMap, secret, true, last), nil
}
