package live

import (
	"encoding/json"
	"runtime"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// packedField holds the rest of an object of which only the identity and the marks are cached as they are.
const packedField = "flotilla.dev/packed"

type packed struct {
	// size is what the whole object takes when it is decoded.
	size int64
	// data is its compressed JSON, or nil if it must be read live.
	data []byte
}

// A packer keeps the mirrors of all clusters within a share of the memory budget. Objects are cached as they are
// while there is room, then compressed, and at last not at all: that costs CPU and then requests, but never the replica.
type packer struct {
	whole, compressed share
}

func newPacker(memory int64) *packer {
	return &packer{whole: share{limit: memory / 12}, compressed: share{limit: memory / 6}}
}

type share struct {
	limit int64
	used  atomic.Int64
}

// take counts bytes for as long as obj is reachable.
func (s *share) take(obj *unstructured.Unstructured, bytes int64) bool {
	if s.used.Add(bytes) > s.limit {
		s.used.Add(-bytes)
		return false
	}
	runtime.AddCleanup(obj, func(bytes int64) { s.used.Add(-bytes) }, bytes)
	return true
}

// pack changes an object that is about to be cached.
func (p *packer) pack(obj *unstructured.Unstructured) {
	rest := packed{size: SizeOf(obj.Object)}
	if p.whole.take(obj, rest.size) {
		return
	}
	if text, err := json.Marshal(obj.Object); err == nil {
		if data := s2.Encode(nil, text); p.compressed.take(obj, int64(len(data))) {
			rest.data = append([]byte(nil), data...) // without the encoder's spare room
		}
	}
	stub := &unstructured.Unstructured{}
	stub.SetGroupVersionKind(obj.GroupVersionKind())
	stub.SetNamespace(obj.GetNamespace())
	stub.SetName(obj.GetName())
	stub.SetUID(obj.GetUID())
	stub.SetResourceVersion(obj.GetResourceVersion())
	stub.SetLabels(obj.GetLabels())
	for _, name := range []string{v1alpha1.AnnotationTrackingID, v1alpha1.AnnotationInstallationID} {
		if value := apply.Annotation(obj, name); value != "" {
			apply.Annotate(stub, name, value)
		}
	}
	stub.Object[packedField] = rest
	obj.Object = stub.Object
}

// unpackedSize returns the memory that unpacking a cached object takes.
func unpackedSize(cached *unstructured.Unstructured) int64 {
	rest, _ := cached.Object[packedField].(packed)
	return rest.size
}

// unpack returns the whole of a cached object, or nil if it must be read live.
func unpack(cached *unstructured.Unstructured) *unstructured.Unstructured {
	rest, ok := cached.Object[packedField].(packed)
	if !ok {
		return cached
	}
	obj := &unstructured.Unstructured{}
	if text, err := s2.Decode(nil, rest.data); err != nil || kjson.Unmarshal(text, &obj.Object) != nil {
		return nil
	}
	return obj
}
