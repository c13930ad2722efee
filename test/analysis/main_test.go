// Package analysis tests AnalysisRuns and Experiments, alone and under Rollouts, on a real control plane.
package analysis

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

var bed testbed.Bed

const controllers = "--controllers=rollout,analysis,experiment"

func TestMain(m *testing.M) {
	if argorollouts.Binary() != "" {
		testbed.Isolate()
	}
	bed.Main(m, testbed.Options{
		Level: testbed.SimulatedNodes, Replicas: 3, Audit: true, Args: []string{controllers},
		Schemes: []func(*runtime.Scheme) error{v1alpha1.AddToScheme},
	})
}

// A lab is one test's namespace, and a web server for its metrics.
type lab struct {
	t       *testing.T
	ns, url string
	// labels go on the objects that it applies, in YAML's flow style.
	labels string

	mu      sync.Mutex
	answers map[string]string
	asked   map[string][]time.Time
}

// newLab's server answers a path with what was set for it, and hangs on any other.
func newLab(t *testing.T) *lab {
	t.Parallel()
	l := &lab{t: t, ns: bed.Namespace(t), labels: "{}", answers: map[string]string{"good": "1", "bad": "0"}, asked: map[string][]time.Time{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path[1:]
		l.mu.Lock()
		answer, ok := l.answers[path]
		l.asked[path] = append(l.asked[path], time.Now())
		l.mu.Unlock()
		switch {
		case path == "echo":
			fmt.Fprintf(w, "%s %s", r.URL.RawQuery, r.Header.Get("Authorization"))
		case ok:
			fmt.Fprint(w, answer)
		default:
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		}
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (l *lab) answer(path, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers[path] = text
}

func (l *lab) times(path string) []time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.asked[path])
}

// web is the rest of a metric that succeeds when a path answers 1.
func (l *lab) web(path string) string {
	return `successCondition: result == 1, provider: {web: {url: "` + l.url + `/` + path + `", timeoutSeconds: 300}}`
}

// job is the rest of a metric whose pod acts as testbed.PlayAnnotation describes. spec adds to the Job's.
func job(play string, spec ...string) string {
	return `provider: {job: {spec: {` + strings.Join(append(spec, "backoffLimit: 0"), ", ") + `,
		template: {spec: {restartPolicy: Never, terminationGracePeriodSeconds: 0, containers: [{name: check, image: "check:` + play + `"}]}}}}}`
}

// apply takes the fields of the spec, in YAML's flow style.
func (l *lab) apply(kind, name, spec string) {
	l.t.Helper()
	bed.Apply(l.t, l.ns, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: %s, labels: %s}, spec: {%s}}`, kind, name, l.labels, spec))
}

func (l *lab) key(name string) client.ObjectKey { return client.ObjectKey{Namespace: l.ns, Name: name} }

func (l *lab) list(into client.ObjectList) {
	l.t.Helper()
	testbed.Must(l.t, bed.Client.List(l.t.Context(), into, client.InNamespace(l.ns)))
}

// await waits for an object whose state has all the parts.
func (l *lab) await(name string, object client.Object, state func() string, parts []string) {
	l.t.Helper()
	testbed.Eventually(l.t, name+" to be "+strings.Join(parts, ", "), func() error {
		if err := bed.Client.Get(l.t.Context(), l.key(name), object); err != nil {
			return err
		}
		return testbed.Contains(state(), parts...)
	})
}

// run waits for a state such as "Failed: MESSAGE [up Failed: Successful Failed]".
func (l *lab) run(name string, parts ...string) *v1alpha1.AnalysisRun {
	l.t.Helper()
	run := &v1alpha1.AnalysisRun{}
	l.await(name, run, func() string {
		state := fmt.Sprintf("run %s: %s", run.Status.Phase, run.Status.Message)
		for _, result := range run.Status.MetricResults {
			state += fmt.Sprintf(" [%s %s:", result.Name, result.Phase)
			for _, measurement := range result.Measurements {
				state += " " + string(measurement.Phase)
			}
			state += "]"
		}
		return state
	}, parts)
	return run
}

func (l *lab) jobs() []batchv1.Job {
	var list batchv1.JobList
	l.list(&list)
	return list.Items
}

func (l *lab) jobCount() int { return len(l.jobs()) }

// pendingPods returns those of Jobs that have a node, and wait for the test to play them.
func (l *lab) pendingPods() []corev1.Pod {
	var list corev1.PodList
	l.list(&list)
	return slices.DeleteFunc(list.Items, func(p corev1.Pod) bool {
		return p.Labels[v1alpha1.LabelAnalysisRunUID] == "" || p.Status.Phase != corev1.PodPending || p.Spec.NodeName == "" ||
			p.Annotations[testbed.PlayAnnotation] != ""
	})
}

func (l *lab) pod() *corev1.Pod {
	l.t.Helper()
	testbed.EventuallyEqual(l.t, "pods of Jobs", 1, func() int { return len(l.pendingPods()) })
	return &l.pendingPods()[0]
}

func (l *lab) endJob(play string) {
	l.t.Helper()
	bed.Patch(l.t, l.pod(), `{metadata: {annotations: {`+testbed.PlayAnnotation+`: `+play+`}}}`)
}

// events returns all in the namespace, as "Reason: message" lines.
func (l *lab) events() (text string) {
	for _, event := range bed.Events(l.t, l.ns) {
		text += event.Reason + ": " + event.Message + "\n"
	}
	return text
}

func (l *lab) expectEvent(part string) {
	l.t.Helper()
	testbed.EventuallyEqual(l.t, "an Event with "+part, true, func() bool { return strings.Contains(l.events(), part) })
}

// created counts the objects of a resource that were ever created in the namespace.
func (l *lab) created(resource string) int {
	requests, err := bed.Audit(func(r testbed.Request) bool {
		return r.Namespace == l.ns && r.Resource == resource && r.Verb == "create" && r.Wrote() && !strings.Contains(r.URI, "dryRun")
	})
	testbed.Must(l.t, err)
	return len(requests)
}
