package confine_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// process tells which process has run a rule.
func process() confine.Language {
	return confine.Language{Name: "process", Compile: func(string) (confine.Program, error) {
		return func(obj map[string]any) (any, error) {
			if obj["crash"] == true {
				os.Exit(1)
			}
			if obj["large"] == true {
				held := strings.Repeat("x", 90<<20)
				time.Sleep(time.Minute) // The pool ends it.
				runtime.KeepAlive(held)
			}
			return os.Getpid(), nil
		}, nil
	}}
}

func TestMain(m *testing.M) {
	confine.ServeIfAsked(health.Lua(), health.CEL(), process())
	m.Run()
}

func newPool(t *testing.T, memory int64) *confine.Pool {
	if runtime.GOOS != "linux" {
		t.Skip("a worker is measured through /proc")
	}
	t.Parallel()
	budget := limit.NewMemory(memory)
	pool := confine.NewPool(budget)
	t.Cleanup(func() {
		if pool.Close(); budget.Reserved() != 0 {
			t.Errorf("%d bytes are still reserved", budget.Reserved())
		}
	})
	return pool
}

func widget(name string, sizes ...any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"namespace": "shop", "name": name},
		"spec": map[string]any{"sizes": sizes},
	}}
}

// respect returns the sizes that a sync of 1, 2 would write over 3, 4.
func respect(pool *confine.Pool, expression string) string {
	rules, err := diff.NewRules(&settings.Settings{}, []v1alpha1.ResourceIgnoreDifferences{{Group: "*", Kind: "*", JQPathExpressions: []string{expression}}})
	if err != nil {
		return err.Error()
	}
	if pool != nil {
		rules.Confine(pool)
	}
	obj, err := rules.Respect(widget("w", int64(1), int64(2)), widget("w", int64(3), int64(4)), true)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(obj.Object["spec"])
}

func assess(pool *confine.Pool, script string) string {
	rules := health.NewRules(map[string]string{"resource.customizations.health.example.com_Widget": script}, "")
	if pool != nil {
		rules.Confine(pool)
	}
	result, _ := rules.Assess(widget("w", int64(7)))
	return fmt.Sprint(result)
}

func TestRulesMeanTheSameInAWorker(t *testing.T) {
	pool := newPool(t, 1<<30)
	for _, expression := range []string{".spec.sizes[1]", ".spec.sizes[] | select(. == 1 or . == 3)", ".spec.none[]", ".spec.sizes[0:1]"} {
		if got, want := respect(pool, expression), respect(nil, expression); got != want {
			t.Errorf("%s gives %s, but in this process %s", expression, got, want)
		}
	}
	for _, script := range []string{`return {status = "Degraded", message = "size " .. obj.spec.sizes[1]}`, "return nil", `error("no")`, "return {"} {
		if got, want := assess(pool, script), assess(nil, script); got != want {
			t.Errorf("%s gives %s, but in this process %s", script, got, want)
		}
	}
}

// Each of these does its harm within one step of its interpreter.
func TestARuleIsStoppedAtItsLimit(t *testing.T) {
	pool := newPool(t, 1<<30)
	for _, c := range []struct {
		run        func(*confine.Pool, string) string
		rule, want string
	}{
		{respect, `.spec | select("x" * 1000000000 | length > 0)`, "MiB of memory"},
		{respect, `.spec | select(reduce range(60) as $i ([]; [., .]) | . == .)`, "more than 1s"},
		{assess, `local t = {}; t[60000000] = 1`, "it "},
		{assess, `string.find(string.rep("a", 60), string.rep("a*", 30) .. "b")`, "more than 1s"},
	} {
		if got := c.run(pool, c.rule); !strings.Contains(got, c.want) || !strings.Contains(got, "more than") {
			t.Errorf("%s gives %s", c.rule, got)
		}
	}
	if got := respect(pool, ".spec.sizes[1]"); got != "map[sizes:[1 4]]" {
		t.Errorf("afterwards a good rule gives %s", got)
	}
}

func TestALargeRuleNeedsRoomInTheBudget(t *testing.T) {
	// It takes its memory at once and then holds it: one that grew slowly could run out of time first.
	const rule = `("x" * 70000000) as $large | .spec | select(last(range(1000000000)) > ($large | length))`
	if got := respect(newPool(t, 1<<20), rule); !strings.Contains(got, "budget") {
		t.Error(got)
	}
}

func TestARuleThatKeepsBreakingItsLimitIsNotRunInThatNamespace(t *testing.T) {
	pool := newPool(t, 1<<30)
	run := func(namespace, name string, crash bool) (pid int, ok bool) {
		obj := widget(name)
		obj.SetNamespace(namespace)
		obj.Object["crash"] = crash
		err := pool.Run("process", "", obj.Object, &pid)
		return pid, err == nil
	}
	run("shop", "a", true)
	if _, ok := run("shop", "a", false); ok {
		t.Error("it was run again on the same object")
	}
	if pid, ok := run("shop", "good", false); !ok || pid == os.Getpid() {
		t.Errorf("on another object: process %d, success %t", pid, ok)
	}
	run("shop", "b", true)
	run("shop", "c", true)
	if _, ok := run("shop", "good", false); ok {
		t.Error("it was run in the namespace after three breaches")
	}
	if _, ok := run("other", "good", false); !ok {
		t.Error("it was not run in another namespace")
	}
}

func TestAFullBudgetIsNotHeldAgainstTheRule(t *testing.T) {
	pool, obj := newPool(t, 1<<20), widget("w")
	var pid int
	obj.Object["large"] = true
	if err := pool.Run("process", "", obj.Object, &pid); err == nil || !strings.Contains(err.Error(), "budget") {
		t.Fatalf("without room: %v", err)
	}
	obj.Object["large"] = false
	if err := pool.Run("process", "", obj.Object, &pid); err != nil {
		t.Errorf("once it needs no room: %v", err)
	}
}

func TestACELRuleRunsInAWorker(t *testing.T) {
	const rule = `{"status": "Degraded", "message": string(obj.spec.sizes[0] + 1)}`
	rules := health.NewRules(map[string]string{"flotilla.health.cel.example.com_Widget": rule}, "")
	rules.Confine(newPool(t, 1<<30))
	if got, _ := rules.Assess(widget("w", int64(1))); got.Status != v1alpha1.HealthDegraded || got.Message != "2" {
		t.Error(got)
	}
}
