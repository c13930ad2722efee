package live

import (
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

func configMap(name, uid, value string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"v": value}, "size": int64(1)}}
	obj.SetNamespace("shop")
	obj.SetName(name)
	obj.SetUID(types.UID(uid))
	apply.SetLabel(obj, v1alpha1.LabelAppSlot, "7")
	return obj
}

func TestTheCacheStaysWithinItsShare(t *testing.T) {
	const memory = 1200 << 10
	p, scheme := newPacker(memory), argocd.Tracking{Method: argocd.TrackByAnnotation, InstallationID: "one"}
	var cached []*unstructured.Unstructured
	var forms strings.Builder
	for i := range 1500 {
		obj := configMap(strconv.Itoa(i), "uid", strings.Repeat("text ", 2000))
		if err := scheme.Stamp(obj, "app", "shop"); err != nil {
			t.Fatal(err)
		}
		want := obj.DeepCopy()
		p.pack(obj)
		if apply.KeyOf(obj) != apply.KeyOf(want) || obj.GetUID() != "uid" || slotOf(obj) != "7" || scheme.Owner(obj) != "app" {
			t.Fatalf("object %d has lost its identity or its marks", i)
		}
		form := "compressed "
		switch got := unpack(obj); {
		case got == obj:
			form = "whole "
		case got == nil:
			form = "dropped "
		case !reflect.DeepEqual(got, want) || unpackedSize(obj) < 10_000:
			t.Fatalf("object %d came back changed, or its size is not known", i)
		}
		if !strings.Contains(forms.String(), form) {
			forms.WriteString(form)
		}
		cached = append(cached, obj)
	}
	if used := p.whole.used.Load() + p.compressed.used.Load(); forms.String() != "whole compressed dropped " || used > memory/4 {
		t.Errorf("objects were %sin %d bytes", &forms, used)
	}
	runtime.KeepAlive(cached)
	for p.whole.used.Load()+p.compressed.used.Load() > 0 { // The test times out if the room is never given back.
		runtime.GC()
	}
}
