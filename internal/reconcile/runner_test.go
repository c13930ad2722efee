package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

// A change fails if its name starts with "fail" or "conflict".
type change string

func (c change) String() string { return string(c) }

// A recording is what a runner has done and logged.
type recording struct {
	runner *Runner
	root   *corev1.ConfigMap

	mu        sync.Mutex
	done, log []string
}

func newRecording() *recording {
	r := &recording{root: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}}
	r.runner = newRunner(nil, funcr.New(func(_, line string) { r.note(&r.log, line) }, funcr.Options{}), "test")
	return r
}

func (r *recording) note(lines *[]string, line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*lines = append(*lines, line)
}

func (r *recording) do(name string) error {
	switch r.note(&r.done, name); {
	case strings.HasPrefix(name, "fail"):
		return errors.New(name)
	case name == "panic":
		panic(name)
	case strings.HasPrefix(name, "conflict"):
		return apierrors.NewConflict(schema.GroupResource{}, name, nil)
	}
	return nil
}

func (r *recording) run(ctx context.Context, decide func(plan.Outcomes) plan.Plan[string]) (time.Duration, error) {
	return Run(ctx, r.runner, r.root, Steps[plan.Outcomes, string]{
		Observe: func(_ context.Context, _ time.Time, tried plan.Outcomes) (plan.Outcomes, error) { return tried, nil },
		Decide:  func(tried plan.Outcomes, _ time.Time) plan.Plan[string] { return decide(tried) },
		Perform: func(_ context.Context, c plan.Change) error { return r.do(c.String()) },
		Store:   func(_ context.Context, status *string) error { return r.do(*status) },
		Tell: func(_ context.Context, events []plan.Event) {
			for _, event := range events {
				r.note(&r.done, "event:"+event.Reason)
			}
		},
	})
}

func TestStages(t *testing.T) {
	after := func(name string) plan.Action {
		return plan.Action{Change: change(name), Event: plan.Event{Reason: name}}
	}
	before := func(name string, onFailure plan.OnFailure) plan.Action {
		action := after(name)
		action.BeforeStatus, action.OnFailure = true, onFailure
		return action
	}
	always, told := plan.Action{Change: change("always"), Always: true}, plan.Action{Event: plan.Event{Reason: "told"}}
	warned := func(name string) plan.Action { return plan.Action{Change: change(name), WarnAs: "warning"} }
	for name, c := range map[string]struct {
		actions      plan.Actions
		status, want string
		fails        bool
	}{
		"Events keep the plan's order":        {plan.Actions{after("b"), told, before("a", plan.Stop)}, "status", "a status b event:b event:told event:a", false},
		"a failure keeps the status back":     {plan.Actions{before("a", plan.Stop), before("fail", plan.Stop), before("b", plan.Stop), after("c"), told}, "status", "a fail event:a", true},
		"a failure can be passed over":        {plan.Actions{before("fail", plan.Proceed), after("a")}, "status", "fail status a event:a", true},
		"nothing follows an unstored status":  {plan.Actions{after("a"), always, told}, "conflict", "conflict", true},
		"later actions hold up nothing":       {plan.Actions{after("fail"), after("a")}, "status", "status fail a event:a", true},
		"some follow even a failure":          {plan.Actions{before("fail", plan.Stop), after("a"), always}, "status", "fail always", true},
		"but not a conflict":                  {plan.Actions{before("conflict", plan.Stop), always}, "status", "conflict", true},
		"none is performed twice":             {plan.Actions{{Change: change("a"), BeforeStatus: true, Always: true}, before("fail", plan.Stop)}, "status", "a fail", true},
		"a conflict is not decided on":        {plan.Actions{before("conflict", plan.Redecide)}, "status", "conflict", true},
		"a failure is warned of, no conflict": {plan.Actions{warned("fail"), warned("conflict")}, "status", "status fail conflict event:warning", true},
	} {
		r := newRecording()
		_, err := r.run(t.Context(), func(plan.Outcomes) plan.Plan[string] { return plan.Plan[string]{Actions: c.actions, Status: &c.status} })
		if got := strings.Join(r.done, " "); got != c.want || (err != nil) != c.fails {
			t.Errorf("%s: got %q and the error %v, want %q", name, got, err, c.want)
		}
	}
}

func TestTheNextDecisionSeesTheOutcomes(t *testing.T) {
	r := newRecording()
	again, err := r.run(t.Context(), func(tried plan.Outcomes) (p plan.Plan[string]) {
		switch len(tried) {
		case 0:
			p.Before(change("adopt"), "")
			p.Repeat = true
		case 1:
			p.Add(plan.Action{Change: change("fail"), BeforeStatus: true, OnFailure: plan.Redecide})
			p.Status = new("never stored")
		default:
			p.Status, p.Again = new(""), time.Minute
			for c, err := range plan.Tried[change](tried) {
				*p.Status += fmt.Sprintf("(%s %v)", c, err)
			}
		}
		return p
	})
	if want := []string{"adopt", "fail", "(adopt <nil>)(fail fail)"}; !slices.Equal(r.done, want) || again != time.Minute || err != nil {
		t.Errorf("got %q, %v and %v, want %q", r.done, again, err, want)
	}
}

// The fleet recovers the reconcile's own goroutine. A decision would take the panic for an answer of the cluster.
func TestAPanicAmongConcurrentActionsIsTheReconciles(t *testing.T) {
	r := newRecording()
	defer func() {
		if cause := recover(); cause == nil || len(r.done) != 2 {
			t.Errorf("it did %q, with the panic %v", r.done, cause)
		}
	}()
	_, _ = r.run(t.Context(), func(tried plan.Outcomes) (p plan.Plan[string]) {
		if len(tried) == 0 {
			p.Add(plan.Action{Change: change("panic"), Concurrent: true, OnFailure: plan.Redecide})
			p.Add(plan.Action{Change: change("a"), Concurrent: true, OnFailure: plan.Redecide})
		}
		return p
	})
}

func TestAnotherFailureNeitherStopsANewDecisionNorIsLost(t *testing.T) {
	r := newRecording()
	_, err := r.run(t.Context(), func(tried plan.Outcomes) plan.Plan[string] {
		if len(tried) > 0 {
			return plan.Plan[string]{Status: new("status")}
		}
		return plan.Plan[string]{Actions: plan.Actions{{Change: change("fail 1")}, {Change: change("fail 2"), OnFailure: plan.Redecide}}}
	})
	if !slices.Contains(r.done, "status") || fmt.Sprint(err) != "fail 1" {
		t.Errorf("it did %q, with the error %v", r.done, err)
	}
}

func TestAPlanThatAlwaysRepeatsEnds(t *testing.T) {
	if _, err := newRecording().run(t.Context(), func(plan.Outcomes) plan.Plan[string] { return plan.Plan[string]{Repeat: true} }); err == nil {
		t.Error("it ended without an error")
	}
}

func TestPlansThatKeepFailingEndWithTheCause(t *testing.T) {
	_, err := newRecording().run(t.Context(), func(plan.Outcomes) plan.Plan[string] {
		return plan.Plan[string]{Actions: plan.Actions{{Change: change("fail for ever"), OnFailure: plan.Redecide}}}
	})
	if !strings.Contains(fmt.Sprint(err), "fail for ever") {
		t.Errorf("the error is %v", err)
	}
}

func TestAFailedDecisionEndsNoWait(t *testing.T) {
	r := newRecording()
	pods := plan.Plan[string]{Waiting: plan.Wait{Reason: "Pods"}}
	for _, p := range []plan.Plan[string]{pods, {Err: errors.New("unreadable")}, pods} {
		_, _ = r.run(t.Context(), func(plan.Outcomes) plan.Plan[string] { return p })
	}
	if len(r.log) != 1 {
		t.Errorf("the log is\n%s", strings.Join(r.log, "\n"))
	}
}

func TestTheLogHasEachActionAndEachChangeOfWait(t *testing.T) {
	r := newRecording()
	pods, acting := plan.Plan[string]{Waiting: plan.Wait{Reason: "Pods", Message: "web-1"}}, plan.Plan[string]{}
	acting.After(change("scale"), "it is small")
	acting.After(change("fail"), "it must")
	for _, p := range []plan.Plan[string]{{}, pods, pods, acting, {}, pods, {}} {
		if p.Actions == nil && len(r.log) == 5 {
			r.runner.Forget(client.ObjectKeyFromObject(r.root))
		}
		_, _ = r.run(t.Context(), func(plan.Outcomes) plan.Plan[string] { return p })
	}
	for i := range r.log {
		r.log[i] = strings.NewReplacer(`"level"=0 "msg"=`, "", ` "controller"="test" "object"="shop/web"`, ":", `"`, "").Replace(r.log[i])
	}
	want := []string{
		"waiting: reason=Pods for=web-1",
		"no longer waiting:",
		"action: action=scale reason=it is small outcome=done",
		"action: action=fail reason=it must outcome=failed error=fail",
		"waiting: reason=Pods for=web-1",
	}
	if !slices.Equal(r.log, want) {
		t.Errorf("the log is\n%s", strings.Join(r.log, "\n"))
	}
}
