package metrics

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestEveryConstantIsDefinedOnce(t *testing.T) {
	var constants, defined []Series
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok {
				if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Series" {
					value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
					constants = append(constants, Series(value))
				}
			}
		}
	}
	for _, group := range Groups() {
		for _, d := range group.Definitions {
			defined = append(defined, d.Name)
			if err := prometheus.NewDesc(string(d.Name), d.Help, d.Labels, nil).Err(); err != nil {
				t.Error(err)
			}
		}
	}
	slices.Sort(constants)
	slices.Sort(defined)
	if !slices.Equal(constants, defined) || len(defined) != len(All()) {
		t.Errorf("the constants are\n%v\nand the definitions\n%v", constants, defined)
	}
}

func scrape(t *testing.T, collectors ...prometheus.Collector) string {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	families, err := registry.Gather()
	var text strings.Builder
	for _, family := range families {
		_, writeErr := expfmt.MetricFamilyToText(&text, family)
		err = errors.Join(err, writeErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSamplesAreThoseOfPrometheusOwnCollectors(t *testing.T) {
	got := scrape(t, NewCollector(func(out Samples) {
		of := out.Of("shop", "web")
		of.Add(RolloutEvents, 3, "Warning", "bad\xffbytes")
		of.AddPhase(RolloutPhase, "Paused", "canary")
		out.Add(Members, 2)
	}), CountByStatus(Compositions, func(count func(string)) {
		count("Ready")
		count("Waiting")
		count("Ready")
	}))

	events, phase, members, compositions := RolloutEvents.Counter(nil), RolloutPhase.Gauge(nil), Members.Gauge(nil), Compositions.Gauge(nil)
	events.With(prometheus.Labels{"namespace": "shop", "name": "web", "type": "Warning", "reason": "bad?bytes"}).Add(3)
	for name, value := range map[string]float64{"Abort": 0, "Completed": 0, "Error": 0, "Paused": 1, "Progressing": 0, "Timeout": 0} {
		phase.With(prometheus.Labels{"namespace": "shop", "name": "web", "strategy": "canary", "phase": name}).Set(value)
	}
	members.WithLabelValues().Set(2)
	compositions.WithLabelValues("Ready").Set(2)
	compositions.WithLabelValues("Waiting").Set(1)
	if want := scrape(t, events, phase, members, compositions); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReconcilesCountAsAHistogramDoes(t *testing.T) {
	r, key := NewReconciles(RunReconcile, RunReconcileErrors, true), types.NamespacedName{Namespace: "shop", Name: "web"}
	seconds, failures := RunReconcile.Histogram(nil), RunReconcileErrors.Counter(nil)
	r.Observe(key, time.Hour, true)
	r.Forget(key)
	for _, took := range []time.Duration{0, 10 * time.Millisecond, 11 * time.Millisecond, 300 * time.Millisecond, time.Second, time.Minute} {
		r.Observe(key, took, took >= time.Second)
		seconds.WithLabelValues("shop", "web").Observe(took.Seconds())
	}
	failures.WithLabelValues("shop", "web").Add(2)
	got := scrape(t, NewCollector(func(out Samples) { r.Collect(out, &metav1.ObjectMeta{Namespace: "shop", Name: "web"}) }))
	if want := scrape(t, seconds, failures); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAConflictIsNoFailedReconcile(t *testing.T) {
	r := NewReconciles(RunReconcile, RunReconcileErrors, true)
	for _, counts := range []*Reconciles{r, NewReconciles(RunReconcile, RunReconcileErrors, false)} {
		for _, want := range []error{nil, errors.New("refused"), apierrors.NewConflict(schema.GroupResource{}, "web", nil)} {
			reconcile := Timed(counts, func(context.Context, *metav1.ObjectMeta) (time.Duration, error) { return time.Minute, want })
			if again, err := reconcile(t.Context(), &metav1.ObjectMeta{Name: "web"}); again != time.Minute || !errors.Is(err, want) {
				t.Errorf("got %v and %v, want a minute and %v", again, err, want)
			}
		}
	}
	if got := r.objects[types.NamespacedName{Name: "web"}]; got.all != 3 || got.failed != 1 {
		t.Errorf("%d of %d failed, want 1 of 3", got.failed, got.all)
	}
}
