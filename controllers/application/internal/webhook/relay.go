package webhook

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	relayName = "flotilla-pushes"
	// relayKeys bounds the ConfigMap. A watch shows every push, even one that is overwritten at once; more than one key
	// only helps a replica whose watch was interrupted.
	relayKeys = 16
)

// Relay passes pushes between replicas through one ConfigMap. That costs one write, however many Applications follow
// the repository. The ConfigMap belongs to no slot, so Client is not a gated one.
type Relay struct {
	Client    coreclient.CoreV1Interface
	Namespace string
}

type notice struct {
	Push
	ID string `json:"id"` // makes a repeated push a change
}

// Publish tells every replica of a push.
func (r Relay) Publish(ctx context.Context, push Push) error {
	value, err := json.Marshal(notice{push, rand.Text()})
	if err != nil {
		return err
	}
	data := map[string]string{strconv.FormatUint(xxhash.Sum64String(push.URLs[0]+push.Ref)%relayKeys, 10): string(value)}
	patch, err := json.Marshal(map[string]map[string]string{"data": data})
	if err != nil {
		return err
	}
	configMaps := r.Client.ConfigMaps(r.Namespace)
	if _, err = configMaps.Patch(ctx, relayName, types.MergePatchType, patch, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: relayName}, Data: data}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = configMaps.Patch(ctx, relayName, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// Watch hands over the last pushes, and then each new one, until ctx ends.
func (r Relay) Watch(ctx context.Context, receive func(Push)) {
	changed := func(before map[string]string, after any) {
		for key, value := range after.(*corev1.ConfigMap).Data {
			var n notice
			if value != before[key] && json.Unmarshal([]byte(value), &n) == nil {
				receive(n.Push)
			}
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.Client.RESTClient(), "configmaps", r.Namespace, fields.OneTermEqualSelector("metadata.name", relayName)),
		ObjectType:    &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(added any) { changed(nil, added) },
			UpdateFunc: func(before, after any) { changed(before.(*corev1.ConfigMap).Data, after) },
		},
	})
	informer.RunWithContext(ctx)
}
