package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Restore puts whole objects, status and UID included, straight into etcd, as restoring a backup would. That fills
// a cluster many times sooner than the API server can, and checks nothing. folder is where their kind is stored,
// such as "replicasets", "services/specs" or "argoproj.io/rollouts".
func (c *Cluster) Restore(ctx context.Context, folder string, objects []client.Object) error {
	const mostInTransaction = 128
	type put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	for batch := range slices.Chunk(objects, mostInTransaction) {
		var puts []map[string]put
		for _, object := range batch {
			gvk, err := c.Client.GroupVersionKindFor(object)
			if err != nil {
				return err
			}
			object.GetObjectKind().SetGroupVersionKind(gvk)
			object.SetResourceVersion("")
			value, err := json.Marshal(object)
			if err != nil {
				return err
			}
			key := path.Join("/registry", folder, object.GetNamespace(), object.GetName())
			puts = append(puts, map[string]put{"requestPut": {[]byte(key), value}})
		}
		body, err := json.Marshal(map[string][]map[string]put{"success": puts})
		if err != nil {
			return err
		}
		if err := c.transact(ctx, body); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) transact(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.etcdURLs[0]+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("etcd: %s: %s", response.Status, answer)
	}
	return err
}
