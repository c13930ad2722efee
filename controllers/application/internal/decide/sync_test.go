package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// object reads "Kind name key=value ...", where keys are annotations without their prefix. The world obeys three
// of its own: fate=Degraded, fate=Rejected (by the server) and fate=Forbidden (by the project).
func object(text string) *unstructured.Unstructured {
	words := strings.Fields(text)
	obj := compare.Ref{Key: apply.Key{Kind: words[0], Namespace: "ns", Name: words[1]}, Version: "v1"}.Stub()
	if strings.HasSuffix(words[0], "Job") {
		obj.SetAPIVersion("batch/v1")
	}
	if words[0] == "Secret" {
		obj.Object["data"] = map[string]any{"password": "YQ=="}
	}
	if strings.HasSuffix(words[1], "-") {
		obj.SetName("")
		obj.SetGenerateName(words[1])
	}
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		apply.Annotate(obj, "argocd.argoproj.io/"+key, value)
	}
	return obj
}

func fate(obj *unstructured.Unstructured) string {
	return apply.Annotation(obj, "argocd.argoproj.io/fate")
}

func assess(obj *unstructured.Unstructured) (v1alpha1.HealthStatus, bool) {
	status, _ := obj.Object["health"].(string)
	return v1alpha1.HealthStatus{Status: v1alpha1.HealthStatusCode(status)}, status != ""
}

// world is a cluster and a stored Application. Jobs and Pods are Progressing until time passes.
type world struct {
	app     *v1alpha1.Application
	desired []*unstructured.Unstructured
	live    map[apply.Key]*unstructured.Unstructured
	// log holds "+name" for a creation, "-name" for a deletion, and "|" for a wait.
	log []string
	// crash says before each write whether the owner dies.
	crash func() bool
	// conflict says before each write of the Application whether someone else has written it first.
	conflict func() bool
}

func never() bool { return false }

func newWorld(request v1alpha1.SyncOperation, desired, live []string) *world {
	w := &world{app: &v1alpha1.Application{}, live: map[apply.Key]*unstructured.Unstructured{}, crash: never, conflict: never}
	w.app.Operation = &v1alpha1.Operation{Sync: &request}
	w.app.Status.OperationState = &v1alpha1.OperationState{Operation: *w.app.Operation, Phase: v1alpha1.OperationRunning, SyncResult: &v1alpha1.SyncOperationResult{}}
	for _, text := range desired {
		w.desired = append(w.desired, object(text))
	}
	for _, text := range live {
		w.live[apply.KeyOf(object(text))] = object(text)
	}
	return w
}

func (w *world) observe() *Sync {
	var items []compare.Item
	rest := maps.Clone(w.live)
	for _, obj := range w.desired {
		item := compare.Item{Ref: compare.RefOf(obj), Desired: obj, Live: rest[apply.KeyOf(obj)], Hook: argocd.IsHook(obj)}
		if item.Diff.Modified = item.Live == nil; fate(obj) == "Forbidden" {
			item.Refusal = errors.New("forbidden")
		}
		items = append(items, item)
		delete(rest, item.Key)
	}
	for _, obj := range rest {
		items = append(items, compare.Item{Ref: compare.RefOf(obj), Live: obj, Hook: argocd.IsHook(obj)})
	}
	s, _ := NewSync(w.app, items, nil)
	for _, task := range s.Tasks {
		task.Live = w.live[task.Key]
	}
	return s
}

func (w *world) do(action Write) *Fault {
	task := action.Task
	switch action.Verb {
	case Apply:
		if fate(task.Desired) == "Rejected" {
			return &Fault{Err: errors.New("rejected"), Cause: Refused, Final: true}
		}
		if task.Live != nil && task.isHook() {
			w.live[task.Key] = task.Desired.DeepCopy()
		}
		if task.Live == nil {
			w.live[task.Key], w.log = task.Desired.DeepCopy(), append(w.log, "+"+task.Name)
			if strings.HasSuffix(task.Kind, "Job") || task.Kind == "Pod" {
				w.live[task.Key].Object["health"] = "Progressing"
			}
		}
		task.Record(v1alpha1.ResultSynced, v1alpha1.OperationRunning, "")
	case Prune, Delete:
		w.log = append(w.log, "-"+task.Name)
		if w.live[task.Key].SetDeletionTimestamp(new(metav1.Now())); action.Verb == Prune {
			task.Record(v1alpha1.ResultPruned, v1alpha1.OperationSucceeded, "")
		}
	case Release:
		w.live[task.Key].SetFinalizers(nil)
	}
	task.Live = w.live[task.Key]
	return nil
}

func (w *world) passTime() {
	w.log = append(w.log, "|")
	for key, obj := range w.live {
		if obj.GetDeletionTimestamp() != nil && !Held(obj) {
			delete(w.live, key)
		} else if obj.Object["health"] == "Progressing" {
			if obj.Object["health"] = "Healthy"; fate(obj) == "Degraded" {
				obj.Object["health"] = "Degraded"
			}
		}
	}
}

// reconcile does what the runner does with plans, until one asks for no other, or the owner dies.
func (w *world) reconcile() {
	o := &ObservedOperation{App: w.app, Assess: assess, Sync: w.observe(), Deadline: noon.Add(time.Second), ComparedAfter: true}
	for repeat := true; repeat; {
		p := Operation(o, noon)
		switch repeat = p.Repeat; {
		case p.Status == nil:
		case w.crash():
			return
		case w.conflict():
			repeat = true
		default:
			*w.app = *p.Status.App
			o.Sync.Saved()
		}
		for _, action := range p.Actions {
			if action.Reason == "" {
				panic(fmt.Sprint("no reason to ", action.Change))
			}
			if write, ok := action.Change.(Write); ok {
				if w.crash() {
					return
				}
				o.Wrote(write, w.do(write))
			}
		}
	}
}

// run returns the log and the outcome, or the message of a wait that does not end.
func (w *world) run() (log, outcome string) {
	for range 200 {
		if w.reconcile(); !argocd.Running(w.app) {
			return strings.Join(w.log, " "), string(w.app.Status.OperationState.Phase)
		}
		w.passTime()
	}
	return strings.TrimRight(strings.Join(w.log, " "), " |"), w.app.Status.OperationState.Message
}

func TestSync(t *testing.T) {
	type list = []string
	prune := v1alpha1.SyncOperation{Prune: true}
	hooked := list{"Job post hook=PostSync", "Pod web", "Job pre hook=PreSync", "Job alarm hook=SyncFail"}
	for name, c := range map[string]struct {
		request       v1alpha1.SyncOperation
		desired, live list
		log, outcome  string
	}{
		"by kind, then name": {desired: list{"Other o", "Pod p", "ConfigMap b", "ConfigMap a"}, log: "+a +b +p +o", outcome: "Succeeded"},
		"waves":              {desired: list{"Pod c sync-wave=2", "Pod b", "ConfigMap a sync-wave=-1"}, log: "+a +b | +c", outcome: "Succeeded"},
		"phases":             {desired: hooked, log: "+pre | +web | +post |", outcome: "Succeeded"},
		"a namespace first":  {desired: list{"Namespace ns sync-wave=3", "Job pre hook=PreSync"}, log: "+ns +pre |", outcome: "Succeeded"},
		"an earlier run":     {desired: list{"Job pre hook=PreSync"}, live: list{"Job pre hook=PreSync"}, log: "-pre | +pre |", outcome: "Succeeded"},
		"a hook in two phases": {
			desired: list{"Job j hook=PreSync,PostSync", "ConfigMap a"}, log: "+j | +a -j | +j |", outcome: "Succeeded",
		},
		"delete policies act at the end": {
			desired: list{"Job a hook=PreSync hook-delete-policy=HookSucceeded", "Job b hook=Sync hook-delete-policy=HookFailed"}, log: "+a | +b | -a", outcome: "Succeeded",
		},
		"hooks that share a generateName": {
			desired: list{"Job m- hook=PreSync", "Job m- hook=PreSync", "Job m- hook=PostSync"},
			log:     "+m--presync--62135596800 +m--presync--62135596800-2 | +m--postsync--62135596800 |", outcome: "Succeeded",
		},
		"a CronJob whose last run failed": {desired: list{"CronJob c fate=Degraded", "Pod p sync-wave=1"}, log: "+c | +p", outcome: "Succeeded"},
		"a failed hook":                   {desired: append(list{"Job bad hook=PreSync fate=Degraded"}, hooked...), log: "+bad +pre | +alarm |", outcome: "Failed"},
		"a degraded wave":                 {desired: append(list{"Pod bad fate=Degraded"}, hooked...), log: "+pre | +bad +web | +alarm |", outcome: "Failed"},
		"a rejected object":               {desired: append(list{"ConfigMap bad fate=Rejected"}, hooked...), log: "+pre | +web +alarm |", outcome: "Failed"},
		"a forbidden object": {
			request: prune, desired: append(list{"Pod bad sync-wave=9 fate=Forbidden"}, hooked...), live: list{"Pod old"}, outcome: "Failed",
		},
		"partial": {
			request: v1alpha1.SyncOperation{Resources: []v1alpha1.SyncOperationResource{{Kind: "Pod", Name: "web"}}}, desired: append(list{"Pod other"}, hooked...),
			log: "+web", outcome: "Succeeded",
		},
		"apply strategy": {
			request: v1alpha1.SyncOperation{SyncStrategy: &v1alpha1.SyncStrategy{Apply: &v1alpha1.SyncStrategyOptions{}}}, desired: hooked, log: "+web", outcome: "Succeeded",
		},
		"no prune":          {desired: list{"Pod a"}, live: list{"Pod old"}, log: "+a", outcome: "Succeeded"},
		"prunes first":      {request: prune, desired: list{"Pod a"}, live: list{"Pod old", "Pod kept sync-options=Prune=false"}, log: "-old +a", outcome: "Succeeded"},
		"prunes in reverse": {request: prune, live: list{"Pod a sync-wave=1", "Pod b sync-wave=2", "Pod c sync-wave=3"}, log: "-c | -b | -a", outcome: "Succeeded"},
		"prune last":        {request: prune, desired: list{"Pod a"}, live: list{"Pod old sync-options=PruneLast=true"}, log: "+a | -old", outcome: "Succeeded"},
		"a misspelt option": {request: prune, live: list{"Pod old sync-options=Prune=flase"}, outcome: "Failed"},
		"a kept hook is patched": {
			desired: list{"PersistentVolumeClaim data hook=PreSync"}, live: list{"PersistentVolumeClaim data hook=PreSync"}, log: "", outcome: "Succeeded",
		},
		"a Secret that is a hook is patched": {
			desired: list{"Secret s hook=PreSync"}, live: list{"Secret s hook=PreSync"}, log: "", outcome: "Succeeded",
		},
		"needs confirmation": {request: prune, live: list{"Pod old sync-options=Prune=confirm"}, outcome: "waiting for pruning confirmation of /Pod/old"},
	} {
		if log, outcome := newWorld(c.request, c.desired, c.live).run(); log != c.log || outcome != c.outcome {
			t.Errorf("%s: got %q, %s; want %q, %s", name, log, outcome, c.log, c.outcome)
		}
	}
}

func TestCrashesAndConflictsChangeNothing(t *testing.T) {
	shapes := rapid.SampledFrom([]string{
		"Pod %s", "Pod %s", "ConfigMap %s", "Pod %s fate=Degraded", "Job %s hook=PreSync", "Job %s hook=Sync", "Job %s hook=PostSync",
		"Job %s hook=SyncFail", "Job %s hook=PreSync,PostSync", "Job %s hook=Sync fate=Degraded", "ConfigMap %s hook=PreSync",
		"Job %s hook=PreSync hook-delete-policy=HookSucceeded,HookFailed", "ConfigMap %s fate=Rejected",
	})
	rapid.Check(t, func(t *rapid.T) {
		var desired, live []string
		for i, shape := range rapid.SliceOfN(shapes, 1, 6).Draw(t, "objects") {
			desired = append(desired, fmt.Sprintf(shape+" sync-wave=%d", fmt.Sprint("o", i), rapid.IntRange(0, 2).Draw(t, "wave")))
		}
		for i, wave := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 2).Draw(t, "surplus") {
			live = append(live, fmt.Sprintf("Pod old%d sync-wave=%d", i, wave))
		}
		request := v1alpha1.SyncOperation{Prune: true, SyncOptions: []string{fmt.Sprint("ApplyOutOfSyncOnly=", rapid.Bool().Draw(t, "only"))}}
		calm, rough := newWorld(request, desired, live), newWorld(request, desired, live)
		crashes, writes := rapid.SliceOfN(rapid.IntRange(0, 30), 1, 8).Draw(t, "crashes"), -1
		rough.crash = func() bool { writes++; return slices.Contains(crashes, writes) }
		conflicts, stores := rapid.SliceOfN(rapid.IntRange(0, 15), 0, 8).Draw(t, "conflicts"), -1
		rough.conflict = func() bool { stores++; return slices.Contains(conflicts, stores) }
		calmLog, want := calm.run()
		roughLog, got := rough.run()
		if got != want || !v1alpha1.OperationPhase(got).Completed() {
			t.Fatalf("%q ends in %s, and without crashes %q in %s", roughLog, got, calmLog, want)
		}
		for _, obj := range rough.desired {
			name := "+" + obj.GetName()
			// A failure may be seen sooner after a crash, so that less is begun.
			if runs, most := strings.Count(roughLog, name), strings.Count(calmLog, name); runs > max(len(argocd.Hooks(obj)), 1) || (got == "Succeeded" && runs != most) {
				t.Fatalf("%q, and without crashes %q", roughLog, calmLog)
			}
			if Held(rough.live[apply.KeyOf(obj)]) {
				t.Fatalf("%s is still held after %q", name, roughLog)
			}
		}
	})
}

func TestAHookThatEachRenderNamesAnewRunsOnce(t *testing.T) {
	for crashAt := range 24 {
		w, writes := newWorld(v1alpha1.SyncOperation{}, nil, nil), -1
		w.crash = func() bool { writes++; return writes == crashAt }
		for render := 0; render < 20 && argocd.Running(w.app); render++ {
			w.desired = nil
			for _, shape := range []string{"Job b-%d hook=PreSync", "Job c-%d hook=PreSync", "Job a-%d hook=PreSync sync-wave=1", "Job d-%d hook=PostSync"} {
				w.desired = append(w.desired, object(fmt.Sprintf(shape, render)))
			}
			w.reconcile()
			w.passTime()
		}
		log, phase := strings.Join(w.log, ""), w.app.Status.OperationState.Phase
		if got := strings.NewReplacer("|", "", "-", "").Replace(log); phase != v1alpha1.OperationSucceeded || strings.Map(dropDigit, got) != "+b+c+a+d" {
			t.Errorf("a crash at write %d: %s, %s", crashAt, log, phase)
		}
	}
}

func dropDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}
