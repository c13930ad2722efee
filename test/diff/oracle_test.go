package diff_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// TestOracle plays random histories of commits, edits by hand, and moves between client-side and server-side apply.
// The API server is the judge twice over: a real sync shows whether the verdict was right, and the creation of a
// new object from the same manifest shows what that manifest means.
func TestOracle(t *testing.T) {
	for name, k := range kinds {
		k.choices, k.edits = slices.Concat(k.choices, metadataChoices), slices.Concat(k.edits, metadataEdits)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, meanings := newDestination(t), map[string]map[string]any{}
			rapid.Check(t, func(t *rapid.T) {
				h := &history{application: d.newApplication(t), kind: k, random: t, meanings: meanings}
				h.play()
			})
		})
	}
}

type history struct {
	*application
	kind
	random *rapid.T
	// picks holds the manifest's value for each of the kind's choices.
	picks              []string
	serverSide, edited bool
	// meanings saves asking the server about one manifest twice.
	meanings map[string]map[string]any
}

func pick[T any](h *history, label string, among []T) T {
	return among[rapid.IntRange(0, len(among)-1).Draw(h.random, label)]
}

func (h *history) play() {
	for _, c := range h.choices {
		h.picks = append(h.picks, pick(h, c.path, c.values))
	}
	h.move(rapid.Bool().Draw(h.random, "server-side"))
	if !h.synced(h.compare(h.rendered())) {
		return
	}
	for range rapid.IntRange(1, 3).Draw(h.random, "syncs") {
		for range rapid.IntRange(1, 3).Draw(h.random, "events") {
			pick(h, "event", []func(){h.commit, h.editByHand, h.commit, h.editByHand, func() { h.move(!h.serverSide) }})()
		}
		if !h.check() {
			return
		}
	}
}

func (h *history) commit() {
	i := rapid.IntRange(0, len(h.picks)-1).Draw(h.random, "field")
	h.picks[i] = pick(h, "value", h.choices[i].values)
	h.t.Logf("commit %s: %s", h.choices[i].path, h.picks[i])
}

func (h *history) editByHand() {
	c := pick(h, "edit", pick(h, "sort", [][]choice{h.edits, h.choices}))
	if value := pick(h, "value", c.values); h.edit(c.path, value) {
		h.edited = true
		h.t.Logf("edit %s: %s", c.path, value)
	}
}

func (h *history) move(serverSide bool) {
	h.serverSide, h.subject.App.Spec.SyncPolicy.SyncOptions = serverSide, []string{fmt.Sprint("ServerSideApply=", serverSide)}
	h.t.Logf("server-side: %t", serverSide)
}

func (h *history) rendered() *unstructured.Unstructured {
	obj := h.manifest(h.base)
	for i, value := range h.picks {
		if value != "" {
			h.set(obj, h.choices[i].path, value)
		}
	}
	return obj
}

// synced syncs. Every manifest is valid, so only a limit of server-side apply itself may stop that.
func (h *history) synced(item compare.Item) bool {
	h.t.Logf("sync %s", text(item.Desired.Object))
	err := h.sync(item)
	if err != nil && h.serverSide && strings.Contains(err.Error(), "duplicate entries") {
		return false
	}
	h.must(err)
	return true
}

func (h *history) check() bool {
	manifest, before := h.rendered(), content(h.live)
	item := h.compare(manifest)
	if !h.synced(item) {
		return false
	}
	if changes := cmp.Diff(before, content(h.live)); (item.Status() == v1alpha1.Synced) != (changes == "") {
		h.t.Fatalf("the verdict was %s (%v), and the sync changed:\n%s", item.Status(), item.Rejection, changes)
	}
	meaning, after := h.meaning(item.Desired), substance(h.live)
	if path := h.lacks("", substance(item.Desired), meaning, after); path != "" {
		h.t.Fatalf("at %s, the object does not hold what Git says (-Git +live):\n%s", path, cmp.Diff(meaning, after))
	}
	if rest := cmp.Diff(meaning, after); rest != "" && !h.edited {
		h.t.Fatalf("with no one else writing, the object is not as a new one would be (-new +live):\n%s", rest)
	}
	if again := h.compare(manifest); again.Status() != v1alpha1.Synced {
		h.t.Fatalf("%s after a sync (%v):\n%s", again.Status(), again.Rejection, cmp.Diff(again.Diff.Live, again.Diff.Predicted))
	}
	requests := h.requests.Load()
	if h.compare(manifest); h.requests.Load() != requests {
		h.t.Fatal("a settled object cost a request")
	}
	return true
}

// meaning returns what the server makes of a manifest when nothing came before it.
func (h *history) meaning(desired *unstructured.Unstructured) map[string]any {
	key := text(content(desired))
	if h.meanings[key] == nil {
		fresh := desired.DeepCopy()
		fresh.SetName("new")
		h.must(h.client.Create(h.ctx, fresh, client.DryRunAll))
		h.meanings[key] = substance(fresh)
	}
	return h.meanings[key]
}

// lacks returns the first path at which a manifest states something, and live differs from its meaning.
func (h *history) lacks(path string, stated, meaning, live any) string {
	switch stated := stated.(type) {
	case nil:
		return ""
	case map[string]any:
		meant, _ := meaning.(map[string]any)
		have, _ := live.(map[string]any)
		for name, value := range stated {
			if _, stored := meant[name]; stored && value == nil {
				if _, exists := have[name]; !exists {
					return path + " " + name
				}
			}
			if found := h.lacks(path+" "+name, value, meant[name], have[name]); found != "" {
				return found
			}
		}
		return ""
	case []any:
		meant, _ := meaning.([]any)
		have, _ := live.([]any)
		if !h.merges(path[strings.LastIndex(path, " ")+1:], h.serverSide) {
			if len(meant)+len(have) > 0 && !reflect.DeepEqual(meant, have) {
				return path
			}
			return ""
		}
		for i, item := range stated {
			j := slices.IndexFunc(have, func(candidate any) bool { return h.lacks(path, item, meant[i], candidate) == "" })
			if j < 0 {
				return fmt.Sprint(path, " ", i)
			}
			have = have[j+1:]
		}
		return ""
	}
	if !reflect.DeepEqual(meaning, live) {
		return path
	}
	return ""
}

// content returns an object without its identity, what the server allocates, and bookkeeping.
func content(obj *unstructured.Unstructured) map[string]any {
	out := obj.DeepCopy().Object
	delete(out, "status")
	for _, name := range []string{"name", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(out, "metadata", name)
	}
	unstructured.RemoveNestedField(out, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	_ = unstructured.SetNestedField(out, "", "metadata", "annotations", v1alpha1.AnnotationTrackingID)
	unstructured.RemoveNestedField(out, "spec", "clusterIP")
	unstructured.RemoveNestedField(out, "spec", "clusterIPs")
	return out
}

// substance is content, with the finalizers as a set.
func substance(obj *unstructured.Unstructured) map[string]any {
	out := content(obj)
	if names := obj.GetFinalizers(); len(names) > 0 {
		_ = unstructured.SetNestedStringSlice(out, slices.Sorted(slices.Values(names)), "metadata", "finalizers")
	}
	return out
}

func text(value any) string {
	data, _ := json.Marshal(value) // It was decoded from JSON.
	return string(data)
}
