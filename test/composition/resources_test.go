package composition

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func (s scene) noSlices() error {
	var slices enov1.ResourceSliceList
	if err := bed.Client.List(s.Context(), &slices, client.InNamespace(s.ns)); err != nil || len(slices.Items) > 0 {
		return fmt.Errorf("%d slices are left (%w)", len(slices.Items), err)
	}
	return nil
}

// This runs while the fleet is undisturbed, since a new owner does read a Composition's inputs once.
func TestSettledCompositionIsQuiet(t *testing.T) {
	s := newScene(t, echoItems, configMapRef("input"))
	s.setInput("input", "1", "")
	comp := s.bound("app", "input")
	comp.Spec.SynthesisEnv[0].Value = s.item("plain", "1") + "," + s.item("watched", "1", "reconcile-interval=1s")
	s.create(comp)
	s.await("app", enov1.StatusReady)
	s.soon(s.noLeftovers)

	since := time.Now()
	var requests []testbed.Request
	s.soon(func() (err error) {
		requests, err = bed.Audit(func(r testbed.Request) bool {
			return r.Namespace == s.ns && r.Received.After(since) && strings.HasPrefix(r.User, "flotilla-")
		})
		if err == nil && len(requests) < 6 {
			err = fmt.Errorf("%d requests so far", len(requests))
		}
		return err
	})
	for _, r := range requests {
		if r.Name != "watched" || r.Verb != "get" && !strings.Contains(r.URI, "dryRun=All") {
			t.Errorf("unexpected request: %+v", r)
		}
	}
}

func TestApplyPruneAndDelete(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	withExtra := strings.Replace(s.item("kept", "1", "readiness=true"), `"v":`, `"extra":"x","v":`, 1)
	s.create(s.composition("app", withExtra, s.item("dropped", "1"), s.item("once", "1", "disable-updates=true"), s.item("whole", "1", "replace=true")))
	s.await("app", enov1.StatusReady)
	kept, whole := s.configMap("kept"), s.configMap("whole")
	s.patch(kept, `{"data":{"v":"drift","theirs":"x"}}`)
	s.patch(whole, `{"data":{"theirs":"x"}}`)

	s.setItems("app", s.item("kept", "2"), s.item("once", "2", "disable-updates=true"), s.item("whole", "2", "replace=true"))
	s.await("app", enov1.StatusReady)
	s.now(bed.Absent(s, s.configMap("dropped")), s.holds("once", "1"))
	for name, want := range map[string]string{"kept": `{"theirs":"x","v":"2"}`, "whole": `{"v":"2"}`} {
		cm := s.configMap(name)
		testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKeyFromObject(cm), cm))
		if got := s.json(cm.Data); got != want || len(cm.Annotations) > 0 {
			t.Errorf("%s holds %s with annotations %v, want %s and none", name, got, cm.Annotations, want)
		}
	}

	s.delete(s.composition("app"))
	s.soon(bed.Absent(s, s.composition("app")))
	s.now(bed.Absent(s, kept), bed.Absent(s, whole), s.noSlices, s.noLeftovers)
}

func TestGroupsComeUpAndGoDownInOrder(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.create(s.composition("app",
		s.item("second", "1", "readiness-group=2", "deletion-group=1", "deletion-strategy=Foreground"),
		s.item("first", "1", "readiness-group=1", "deletion-group=2", "readiness-up=has(self.data.up)")))
	s.soon(s.holds("first", "1"))
	s.await("app", enov1.StatusReconciling)
	testbed.Consistently(t, time.Second, "the second group to wait", bed.Absent(s, s.configMap("second")))
	s.patch(s.configMap("first"), `{"data":{"up":"yes"}}`)
	s.await("app", enov1.StatusReady)

	s.patch(s.configMap("second"), `{"metadata":{"finalizers":["test.flotilla.dev/hold"]}}`)
	s.delete(s.composition("app"))
	s.await("app", enov1.StatusDeleting)
	testbed.Consistently(t, time.Second, "the later deletion group to wait", s.holds("first", "1"))
	s.patch(s.configMap("second"), `{"metadata":{"finalizers":null}}`)
	s.soon(bed.Absent(s, s.composition("app")))
	s.now(bed.Absent(s, s.configMap("first")))
}

func TestCustomResourceFollowsItsDefinition(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	widget := fmt.Sprintf(`{"apiVersion":"test.flotilla.dev/v1","kind":"Widget","metadata":{"name":"w","namespace":%q}}`, s.ns)
	s.create(s.composition("app", widget, `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
		"metadata":{"name":"widgets.test.flotilla.dev"},"spec":{"group":"test.flotilla.dev","scope":"Namespaced","names":{"kind":"Widget","plural":"widgets"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`))
	s.await("app", enov1.StatusReady)
	objects, err := testbed.Decode(widget)
	testbed.Must(t, err)
	testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKeyFromObject(objects[0]), objects[0]))
	s.delete(s.composition("app"))
	s.soon(bed.Absent(s, s.composition("app")))
}

func TestResourceErrorsAreNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	homeless := `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"homeless"}}`
	s.create(s.composition("closed", homeless, s.item("peer", "1")), s.composition("open", s.item("Bad_Name", "1", "fail-open=true")))
	s.await("closed", enov1.StatusReconciling, "ConfigMap homeless", "metadata.namespace is missing")
	s.now(s.holds("peer", "1"))
	s.await("open", enov1.StatusReady, "Bad_Name")
	for _, name := range []string{"open", "closed"} {
		s.delete(s.composition(name))
		s.soon(bed.Absent(s, s.composition(name)))
	}
}

func TestClusterScopedObjectSurvivesLosingItsNamespace(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	role := `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":%q,"namespace":%q}}`
	s.create(s.composition("app", fmt.Sprintf(role, s.ns, "meaningless")))
	s.await("app", enov1.StatusReady)
	s.setItems("app", fmt.Sprintf(role, s.ns, ""))
	s.await("app", enov1.StatusReady)
	objects, err := testbed.Decode(fmt.Sprintf(role, s.ns, ""))
	testbed.Must(t, err)
	testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Name: s.ns}, objects[0]))
}

func TestCompositionsAnnotationsApplyToItsResources(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	comp := s.composition("app", s.item("out", "1"))
	comp.Annotations = map[string]string{enov1.Prefix + "disable-reconciliation": "true"}
	s.create(comp)
	s.await("app", enov1.StatusReady)
	s.now(bed.Absent(s, s.configMap("out")))
	s.patch(comp, `{"metadata":{"annotations":{"eno.azure.io/disable-reconciliation":null}}}`)
	s.soon(s.holds("out", "1"))

	s.patch(comp, `{"metadata":{"annotations":{"eno.azure.io/deletion-strategy":"orphaned"}}}`)
	s.await("app", enov1.StatusReady, "deletion-strategy", "orphaned")
	s.delete(comp)
	s.soon(bed.Absent(s, comp))
	s.now(s.holds("out", "1"))
}

// https://github.com/Azure/eno/issues/229
func TestLastGoodOutputStaysInForce(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.create(s.composition("app", s.item("out", "1", "reconcile-interval=1s")))
	s.await("app", enov1.StatusReady)
	s.setScript("exit 1")
	s.await("app", enov1.StatusSynthesisBackoff, "exit status 1")
	s.delete(s.configMap("out"))
	s.soon(s.holds("out", "1"))
	s.await("app", enov1.StatusSynthesisBackoff, "exit status 1")
}

// https://github.com/Azure/eno/pull/527
func TestOrphanIsPrunedWhenDropped(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.create(s.composition("app", s.item("out", "1", "deletion-strategy=orphan")))
	s.soon(s.holds("out", "1"))
	s.setItems("app")
	s.await("app", enov1.StatusReady)
	s.now(bed.Absent(s, s.configMap("out")))
}

// https://github.com/Azure/eno/pull/493 and https://github.com/Azure/eno/pull/519
func TestDeletionPassesWhatIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, echoItems)
	s.setInput("disabled", "theirs", "")
	s.create(s.composition("app",
		s.item("disabled", "ours", "disable-reconciliation=true", "deletion-group=-2", "deletion-strategy=foreground"),
		s.item("orphan", "1", "deletion-strategy=orphan", "deletion-group=-1"),
		s.item("later", "1", "deletion-group=5")))
	s.await("app", enov1.StatusReady)
	s.delete(s.composition("app"))
	s.soon(bed.Absent(s, s.composition("app")))
	s.now(s.holds("disabled", "theirs"), s.holds("orphan", "1"), bed.Absent(s, s.configMap("later")), s.noSlices)
}

// This runs while the fleet is undisturbed, since a replica that is killed may not log its last write.
func TestTheLogHasEachWriteAndNoValue(t *testing.T) {
	s := newScene(t, echoItems)
	s.create(s.composition("app", s.item("kept", "hunter2"), s.item("dropped", "hunter2")))
	s.await("app", enov1.StatusReady)
	s.setItems("app", s.item("kept", "hunter2"))
	s.await("app", enov1.StatusReady)

	var log string
	for _, replica := range bed.Fleet.All() {
		for line := range strings.Lines(replica.Log()) {
			if strings.Contains(line, s.ns+"/app") && !strings.Contains(line, "overtaken") {
				log += line
			}
		}
	}
	for text, want := range map[string]int{
		"create Pod": 2, "create ResourceSlice": 2, "apply ConfigMap " + s.ns + "/kept": 1, "delete ConfigMap " + s.ns + "/dropped": 1, "hunter2": 0,
	} {
		// A conflict on the status has a slice created again.
		if got := strings.Count(log, text); got != want && (text != "create ResourceSlice" || got < want) {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, log)
		}
	}
}
