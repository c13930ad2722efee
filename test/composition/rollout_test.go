package composition

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// stamp is a synthesizer that puts a version into the ConfigMap named for its Composition.
func stamp(version string) string {
	return `echo '"data":{"v":"` + version + `"}' | ` + "{ " + copyInput + "; }"
}

// waitFor is a command that waits, two minutes at most, until a file exists.
func waitFor(file string) string {
	return "for i in $(seq 600); do [ -e " + file + " ] && break; sleep 0.2; done; "
}

// populate creates Compositions app-0, app-1 and so on, and returns their names.
func (s scene) populate(n int, keys ...string) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("app-", i))
		s.create(s.bound(names[i], keys...))
	}
	return names
}

// reached checks that at least n Compositions have applied a version.
func (s scene) reached(names []string, version string, n int) func() error {
	return func() error {
		if behind := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.holds(name, version)() == nil }); len(names)-len(behind) < n {
			return fmt.Errorf("%v are not at %s", behind, version)
		}
		return nil
	}
}

// updated checks, at the cost of one request, that at least n Compositions are ready with a generation of the Synthesizer.
func (s scene) updated(generation int64, n int) func() error {
	return func() error {
		var list enov1.CompositionList
		if err := bed.Client.List(s.Context(), &list, client.InNamespace(s.ns)); err != nil {
			return err
		}
		ready := slices.DeleteFunc(list.Items, func(c enov1.Composition) bool {
			current := c.Status.CurrentSynthesis
			return current == nil || current.Ready == nil || current.ObservedSynthesizerGeneration != generation
		})
		if len(ready) < n {
			return fmt.Errorf("%d are ready with generation %d, want %d", len(ready), generation, n)
		}
		return nil
	}
}

// checkPace checks the pods after the first skip: one for each Composition, none created within a cooldown of
// another. The times are the API server's. It returns the order of the Compositions.
func (s scene) checkPace(skip int, names []string) (order []string) {
	s.Helper()
	pods := s.kubelet.seen()[skip:]
	creations, err := bed.Audit(func(r testbed.Request) bool {
		return r.Verb == "create" && r.Resource == "pods" && r.Code == http.StatusCreated
	})
	testbed.Must(s, err)
	var (
		last time.Time
		gaps []time.Duration
	)
	for _, pod := range pods {
		order = append(order, pod.Labels[enov1.Prefix+"composition-name"])
		i := slices.IndexFunc(creations, func(r testbed.Request) bool { return r.Name == pod.Name })
		if i < 0 {
			s.Fatalf("the audit log lacks pod %s", pod.Name)
		}
		if !last.IsZero() {
			gaps = append(gaps, creations[i].Received.Sub(last))
		}
		last = creations[i].Received
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(names))) {
		s.Fatalf("the syntheses were for %v, want one each for %v", order, names)
	}
	slices.Sort(gaps)
	s.Logf("%d starts, apart by %s at least, %s at the median and %s at most", len(pods), gaps[0], gaps[len(gaps)/2], gaps[len(gaps)-1])
	if gaps[0] < cooldown {
		s.Errorf("two starts were closer than the cooldown of %s", cooldown)
	}
	return order
}

type progress struct {
	State                             string
	Updated, Pending, Failed, Skipped int
}

func (s scene) shows(want progress) func() error {
	return func() error {
		var got progress
		result := bed.Flotilla(s, "synthesizer", "status", s.ns, "-o", "json")
		if err := json.Unmarshal([]byte(result.Stdout), &got); err != nil || got != want {
			return fmt.Errorf("want %+v, got %s", want, result)
		}
		return nil
	}
}

// This fills the cap, so nothing runs beside it.
func TestCapIsFleetWide(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "open")
	s := newScene(t, waitFor(gate)+stamp("1"))
	names := s.populate(concurrency + 6)
	exactlyFull := func() error {
		if n := len(s.kubelet.seen()); n != concurrency {
			return fmt.Errorf("%d syntheses have started, and the cap is %d", n, concurrency)
		}
		return nil
	}
	s.soon(exactlyFull)
	testbed.Consistently(t, time.Second, "the rest to wait", exactlyFull)
	testbed.Must(t, os.WriteFile(gate, nil, 0o600))
	s.soon(s.updated(1, len(names)))
}

// The parallel tests run on the fleet that this one disturbs.
func TestRolloutOutlivesItsReplicas(t *testing.T) {
	s := newScene(t, stamp("1"))
	names := s.populate(40)
	testbed.Within(t, 3*time.Minute, "the first syntheses", s.updated(1, len(names)))
	t.Parallel() // only now: first syntheses go before all others, which would wait for all forty
	s.setScript(stamp("2"))

	add := func() {
		_, err := bed.Fleet.Add()
		testbed.Must(t, err)
	}
	// The replica that has just started a synthesis is the one whose loss can do most harm.
	killStarter := func() {
		pod, resume := s.kubelet.holdNext(t)
		defer resume()
		creations, err := bed.Audit(func(r testbed.Request) bool {
			return r.Name == pod.Name && r.Resource == "secrets" && r.Verb == "create"
		})
		testbed.Must(t, err)
		bed.Fleet.Replica(creations[0].User).Kill()
	}
	for i, disturb := range []func(){killStarter, add, func() { bed.Fleet.Live()[0].Terminate() }, add, killStarter, add} {
		s.soon(s.updated(2, 5*(i+1)))
		disturb()
	}
	s.soon(s.updated(2, len(names)), s.noLeftovers)
	s.now(s.reached(names, "2", len(names)), s.shows(progress{State: "Complete", Updated: len(names)}))
	s.checkPace(len(names), names)
}

func TestEachChangeHasItsOwnOrder(t *testing.T) {
	t.Parallel()
	s := newScene(t, stamp("1"))
	names := s.populate(10)
	s.soon(s.updated(1, len(names)))
	var orders [][]string
	for generation := range int64(2) {
		s.setScript(stamp(fmt.Sprint(generation + 2)))
		s.soon(s.updated(generation+2, len(names)))
		orders = append(orders, s.checkPace(len(names)*int(generation+1), names))
	}
	if slices.Equal(orders[0], orders[1]) {
		t.Errorf("both changes went in the order %v", orders[0])
	}
}

func TestDeferredInputIsPaced(t *testing.T) {
	t.Parallel()
	ref := configMapRef("input")
	ref.Defer = true
	s := newScene(t, copyInput, ref)
	s.setInput("input", "1", "")
	names := s.populate(4, "input")
	s.soon(s.updated(1, len(names)))
	s.setInput("input", "2", "")
	s.soon(s.reached(names, "2", len(names)))
	s.checkPace(len(names), names)
}

func TestThosePassedOverAreNotForgotten(t *testing.T) {
	t.Parallel()
	gate := filepath.Join(t.TempDir(), "open")
	s := newScene(t, `[ $COMPOSITION_NAME = busy ] && `+waitFor(gate)+stamp("1"), configMapRef("input"))
	s.setInput("input", "", "")
	s.setInput("own", "", "")
	busy, muted, starved := s.bound("busy", "input"), s.bound("muted", "input"), s.bound("starved", "input")
	muted.Annotations = map[string]string{eno.IgnoreSideEffects: "true"}
	starved.Spec.Bindings[0].Resource.Name = "own"
	s.create(busy, muted, starved, s.bound("plain", "input"))
	s.soon(s.updated(1, 3), func() error {
		if n := len(s.kubelet.seen()); n < 4 {
			return fmt.Errorf("%d pods", n)
		}
		return nil
	})
	s.delete(s.configMap("own"))
	s.await("starved", enov1.StatusMissingInputs)

	s.setScript(stamp("2"))
	s.soon(s.holds("plain", "2"), s.shows(progress{State: "Progressing", Updated: 1, Pending: 2, Skipped: 1}))
	s.await("busy", enov1.StatusSynthesizing)
	s.now(s.holds("muted", "1"), s.holds("starved", "1"))

	testbed.Must(t, os.WriteFile(gate, nil, 0o600))
	s.setInput("own", "", "")
	s.patch(muted, `{"metadata":{"annotations":null}}`)
	s.soon(s.updated(2, 4))
}

func TestBadRolloutHaltsUntilFixed(t *testing.T) {
	t.Parallel()
	s := newScene(t, stamp("1"))
	names := s.populate(6)
	s.soon(s.updated(1, len(names)))

	s.setScript("exit 1")
	s.soon(s.shows(progress{State: "Halted", Failed: failureLimit, Pending: len(names) - failureLimit}))
	testbed.Consistently(t, 6*cooldown, "the rollout to stay halted", func() error {
		hit := map[string]bool{}
		for _, pod := range s.kubelet.seen()[len(names):] {
			hit[pod.Labels[enov1.Prefix+"composition-name"]] = true
		}
		if len(hit) != failureLimit {
			return fmt.Errorf("it has reached %v", hit)
		}
		return nil
	})
	s.now(s.reached(names, "1", len(names)))
	if text := bed.Flotilla(t, "synthesizer", "status"); !strings.Contains(text.Stdout, "Halted") {
		t.Errorf("the table does not show the halt: %s", text)
	}

	s.setScript(stamp("3"))
	s.soon(s.updated(3, len(names)), s.shows(progress{State: "Complete", Updated: len(names)}))
}
