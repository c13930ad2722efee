package decide

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// A world plays the API server, the Job controller and the providers.
type world struct {
	t tester
	Observed
	start, now time.Time
	plan       plan.Plan[Status]
	queries    []Query
	// creates and expired are of the last plan.
	creates int
	expired bool
	started []string
}

func newWorld(t tester, spec string) *world {
	t.Helper()
	run := &v1alpha1.AnalysisRun{ObjectMeta: metav1.ObjectMeta{Name: "run", UID: "0f0e0d0c-0b0a-0908-0706-050403020100"}}
	spec = strings.NewReplacer("WEB", "provider: {web: {url: u}}", "JOB", "provider: {job: {spec: {template: {}}}}").Replace(spec)
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &run.Spec); err != nil {
		t.Fatalf("%v", err)
	}
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return &world{t: t, Observed: Observed{Run: run, Finished: map[Attempt]v1alpha1.Measurement{}}, start: start, now: start}
}

func (w *world) reconcile() {
	before := w.Run.DeepCopy()
	w.plan = Decide(w.Observed, w.now)
	if !reflect.DeepEqual(before, w.Run) {
		w.t.Fatalf("Decide changed the run: %s", cmp.Diff(before, w.Run))
	}
	if w.plan.Status != nil {
		w.Run.Status = *w.plan.Status
	}
	w.queries, w.creates, w.expired = nil, 0, false
	for _, action := range w.plan.Actions {
		switch change := action.Change.(type) {
		case Query:
			w.queries = append(w.queries, change)
		case plan.Delete:
			w.expired = change.Object == w.Run
			w.Jobs = slices.DeleteFunc(w.Jobs, func(job *batchv1.Job) bool { return change.Object == job })
		case plan.Create:
			job := change.Object.(*batchv1.Job)
			job.CreationTimestamp = metav1.NewTime(w.now)
			w.Jobs, w.started, w.creates = append(w.Jobs, job), append(w.started, job.Name), w.creates+1
		}
	}
}

func phaseOf(letter rune) v1alpha1.AnalysisPhase {
	return map[rune]v1alpha1.AnalysisPhase{'S': "Successful", 'F': "Failed", 'I': "Inconclusive", 'E': "Error"}[letter]
}

func (w *world) answer(task Query, letter rune) {
	w.Finished[task.Attempt] = v1alpha1.Measurement{Phase: phaseOf(letter), FinishedAt: new(metav1.NewTime(w.now))}
}

// play answers the attempts as they fall due, and returns the seconds at which they did.
func (w *world) play(letters string) (times []int) {
	w.t.Helper()
	for _, letter := range letters {
		for w.reconcile(); len(w.queries) == 0; w.reconcile() {
			if w.plan.Again == 0 {
				w.t.Fatalf("nothing more is measured after %v: %+v", times, w.Run.Status)
			}
			w.now = w.now.Add(w.plan.Again)
		}
		w.answer(w.queries[0], letter)
		times = append(times, int(w.now.Sub(w.start).Seconds()))
	}
	w.reconcile()
	return times
}

func end(job *batchv1.Job, how batchv1.JobConditionType) {
	job.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue}}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ limits, answers, want string }{
		{"count: 1", "S", "Successful"},
		{"count: 3", "SS", "Running"},
		{"count: 3", "SF", "Failed"},
		{"count: 3", "SI", "Inconclusive"},
		{"count: 3, failureLimit: 1", "FSS", "Successful"},
		{"count: 3, failureLimit: 1", "FSF", "Failed"},
		{"count: 1, failureLimit: 1", "F", "Failed"},
		{"count: 3, failureLimit: 3", "FFF", "Failed"},
		{"count: 3, failureLimit: 3", "FSF", "Successful"},
		{"count: 2, inconclusiveLimit: 1", "IS", "Successful"},
		{"count: 1, inconclusiveLimit: 1", "I", "Inconclusive"},
		{"count: 2, failureLimit: 1, inconclusiveLimit: 1", "FI", "Inconclusive"},
		{"count: 2", "EEEESEEEES", "Successful"},
		{"count: 2", "SEEEEE", "Error"},
		{"consecutiveErrorLimit: 0", "E", "Error"},
		{"failureLimit: 0", "SSSSSSSSSSSSSSS", "Running"},
		{"failureLimit: -1, consecutiveSuccessLimit: 2", "FFSFSESS", "Successful"},
		{"count: 3, failureLimit: -1, consecutiveSuccessLimit: 2", "SFS", "Failed"},
		{"count: 3, failureLimit: 1, consecutiveSuccessLimit: 2", "SFS", "Inconclusive"},
		{"count: 9, consecutiveSuccessLimit: 2", "SS", "Successful"},
		{"count: 1, failureLimit: 2", "", "Error"},
	} {
		w := newWorld(t, `metrics: [{name: m, interval: 1m, WEB, `+c.limits+`}]`)
		if w.play(c.answers); string(w.Run.Status.Phase) != c.want {
			t.Errorf("%s after %s: %s: %s", c.limits, c.answers, w.Run.Status.Phase, w.Run.Status.Message)
		}
	}
}

func TestSchedule(t *testing.T) {
	for _, c := range []struct{ timing, answers, want string }{
		{"initialDelay: 5s, interval: 1m", "SSS", "[5 65 125]"},
		{"interval: 1m", "SEES", "[0 60 70 80]"},
		{"count: 1", "ES", "[0 10]"},
		{"interval: 0s", "SSS", "[0 1 2]"},
	} {
		if got := fmt.Sprint(newWorld(t, `metrics: [{name: m, WEB, `+c.timing+`}]`).play(c.answers)); got != c.want {
			t.Errorf("%s with %s: measured at %s", c.timing, c.answers, got)
		}
	}
}

func TestTermination(t *testing.T) {
	for _, c := range []struct{ limits, answers, want string }{
		{"initialDelay: 1m", "", "Inconclusive"},
		{"failureLimit: 1", "", "Inconclusive"},
		{"failureLimit: 1", "EE", "Inconclusive"},
		{"failureLimit: 1", "F", "Inconclusive"},
		{"failureLimit: 1", "FS", "Successful"},
		{"failureLimit: -1, consecutiveSuccessLimit: 2", "SFS", "Inconclusive"},
	} {
		w := newWorld(t, `dryRun: [{metricName: dry}], metrics: [{name: m, interval: 1m, `+c.limits+`, WEB}, {name: dry, initialDelay: 1h, WEB}]`)
		w.play(c.answers)
		w.Run.Spec.Terminate = true
		if w.reconcile(); string(w.Run.Status.Phase) != c.want || len(w.queries) > 0 {
			t.Errorf("%+v: %+v", c, w.plan)
		}
	}
}

func TestAMetricThatIsCutShortIsNotTheCause(t *testing.T) {
	w := newWorld(t, `metrics: [{name: tolerant, interval: 1h, failureLimit: 2, WEB}, {name: strict, initialDelay: 5s, WEB}]`)
	w.play("FI")
	if s := w.Run.Status; s.MetricResults[0].Phase != "Inconclusive" || !strings.HasPrefix(s.Message, `Metric "strict"`) {
		t.Errorf("%+v", s)
	}
}

func TestTTL(t *testing.T) {
	const all = "secondsAfterCompletion: 30, secondsAfterSuccess: 10, secondsAfterFailure: 20"
	for _, c := range []struct {
		ttl, answer string
		want        int
	}{{all, "S", 11}, {all, "F", 21}, {all, "I", 31}, {"secondsAfterCompletion: 0", "S", 1}, {"secondsAfterFailure: 5", "S", 0}} {
		w := newWorld(t, `ttlStrategy: {`+c.ttl+`}, metrics: [{name: m, WEB}]`)
		w.play(c.answer)
		w.reconcile()
		early, wait := w.expired, w.plan.Again
		w.now = w.now.Add(wait)
		if w.reconcile(); early || wait != time.Duration(c.want)*time.Second || w.expired != (c.want > 0) {
			t.Errorf("%+v: waits %s, then deletes: %t", c, wait, w.expired)
		}
	}
}

func TestJobNames(t *testing.T) {
	long := strings.Repeat("a", 24)
	w := newWorld(t, fmt.Sprintf(`metrics: [{name: smoke, JOB}, {name: b%[1]s, JOB}, {name: %[1]s, JOB}, {name: %[1]s-2, JOB}, {name: "No Name", JOB}]`, long))
	w.reconcile()
	if uid := string(w.Run.UID); w.started[0] != uid+".smoke.1" || w.started[1] != uid+".b"+long[1:]+".1" {
		t.Errorf("not Argo Rollouts' names: %v", w.started)
	}
	for i, name := range w.started {
		if len(name) > 63 || len(validation.IsDNS1123Subdomain(name)) > 0 || slices.Index(w.started, name) != i {
			t.Errorf("%s is invalid or repeated", name)
		}
	}
}

func TestAJobEndsWhenItEndedAndNotWhenItWasSeen(t *testing.T) {
	w := newWorld(t, `metrics: [{name: m, JOB}]`)
	w.reconcile()
	end(w.Jobs[0], batchv1.JobComplete)
	w.Jobs[0].Status.Conditions[0].LastTransitionTime, w.now = metav1.NewTime(w.start.Add(time.Minute)), w.start.Add(time.Hour)
	if w.reconcile(); w.Run.Status.MetricResults[0].Measurements[0].FinishedAt.Sub(w.start) != time.Minute {
		t.Errorf("%+v", w.Run.Status)
	}
}

func TestAJobThatLandsLateIsRemoved(t *testing.T) {
	w := newWorld(t, `metrics: [{name: m, JOB}]`)
	w.reconcile()
	late := w.Jobs
	w.Jobs, w.Run.Spec.Terminate = nil, true
	w.reconcile()
	w.Jobs = late
	if w.reconcile(); len(w.Jobs) > 0 {
		t.Error("the Job stays")
	}
}

func TestAJobThatCannotStartIsRemoved(t *testing.T) {
	for _, limit := range []string{"0", "1"} {
		w := newWorld(t, `metrics: [{name: m, count: 1, inconclusiveLimit: `+limit+`, JOB}]`)
		w.reconcile()
		w.Pods = []corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: w.Jobs[0].UID, Controller: new(true)}}},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
				{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}},
			}},
		}}
		w.reconcile()
		if status := w.Run.Status; len(w.Jobs) > 0 || !strings.Contains(status.Message, "Inconclusive due to inconclusive (1)") {
			t.Errorf("limit %s: %d Jobs, %s: %s", limit, len(w.Jobs), status.Phase, status.Message)
		}
	}
}

func TestOnlyARefusalToStartAJobIsAMeasurement(t *testing.T) {
	for _, c := range []struct {
		action int
		err    error
		want   string
	}{
		{0, InvalidSecret("no such key"), "no such key"},
		{0, apierrors.NewTimeoutError("slow", 1), ""},
		{1, apierrors.NewBadRequest("bad pod"), "bad pod"},
		{1, plan.NameTaken{Cause: apierrors.NewAlreadyExists(batchv1.Resource("jobs"), "j")}, `jobs.batch "j" already exists, and is not this run's`},
		{1, apierrors.NewTimeoutError("slow", 1), ""},
	} {
		w := newWorld(t, `args: [{name: a, valueFrom: {secretKeyRef: {name: s, key: k}}}], metrics: [{name: m, JOB}]`)
		w.Tried = plan.Outcomes{{Change: Decide(w.Observed, w.now).Actions[c.action].Change, Err: c.err}}
		w.reconcile()
		got := ""
		if results := w.Run.Status.MetricResults; len(results) > 0 {
			got = results[0].Measurements[0].Message
		}
		if got != c.want || len(w.plan.Actions) > 0 || (w.plan.Err != nil) != (c.want == "") {
			t.Errorf("after %v: %+v", c.err, w.plan)
		}
	}
}

func TestAQueryIsStartedOnceAndKeptUntilItIsRecorded(t *testing.T) {
	w := newWorld(t, `metrics: [{name: m, interval: 1m, WEB}]`)
	w.reconcile()
	query := w.queries[0]
	w.Running = sets.New(query.Attempt)
	if w.reconcile(); len(w.queries) > 0 || !Awaits(w.Run, query.Attempt) || w.plan.Waiting.Reason != "Measuring" {
		t.Errorf("while it runs: %+v", w.plan)
	}
	w.answer(query, 'S')
	if w.reconcile(); Awaits(w.Run, query.Attempt) {
		t.Error("its result is kept for ever")
	}
}

func TestTheStatusStaysSmall(t *testing.T) {
	for _, metrics := range []int{1, 100} {
		var list []string
		for i := range metrics {
			list = append(list, fmt.Sprintf("{name: m%d, interval: 1s, WEB}", i))
		}
		w := newWorld(t, `measurementRetention: [{metricName: m, limit: 100000}], metrics: [`+strings.Join(list, ",")+`]`)
		for range max(100/metrics, 3) {
			w.reconcile()
			for _, task := range w.queries {
				big := strings.Repeat("<", 2000) // six bytes each in JSON
				w.Finished[task.Attempt] = v1alpha1.Measurement{Phase: "Successful", Value: big, Message: big, Metadata: map[string]string{"groups": big}}
			}
			w.reconcile()
			w.now = w.now.Add(time.Second)
		}
		if data, _ := json.Marshal(w.Run.Status); len(data) > maxHistory+20<<10 || len(w.Run.Status.MetricResults) != metrics {
			t.Errorf("%d metrics take %d bytes", metrics, len(data))
		}
	}
}

func drawWorld(t *rapid.T) *world {
	var metrics []string
	for i := range rapid.IntRange(1, 3).Draw(t, "metrics") {
		metrics = append(metrics, fmt.Sprintf("{name: m%d, interval: 5s, %s, %s}", i,
			rapid.SampledFrom([]string{"WEB", "JOB"}).Draw(t, "provider"),
			rapid.SampledFrom([]string{
				"count: 1", "count: 2, failureLimit: 2", "count: 4, failureLimit: 2, inconclusiveLimit: 1", "failureLimit: 3, inconclusiveLimit: 9",
				"count: 5, failureLimit: -1, consecutiveSuccessLimit: 2", "count: 2, initialDelay: 8s, consecutiveErrorLimit: 1",
			}).Draw(t, "limits")))
	}
	return newWorld(t, `measurementRetention: [{metricName: m, limit: 2}], metrics: [`+strings.Join(metrics, ",")+`]`)
}

func TestRunsUnderAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		metrics, _ := analysisrun.Metrics(&w.Run.Spec)
		var verdict *v1alpha1.AnalysisRunStatus
		for range 60 {
			switch event := rapid.IntRange(0, 40).Draw(t, "event"); {
			case event == 40:
				w.Run.Spec.Terminate = true
			case event > 36:
				clear(w.Finished) // a handover
			case event > 24:
				w.now = w.now.Add(time.Duration(event-24) * time.Second)
			case event > 12 && len(w.Jobs) > 0:
				if job := w.Jobs[event%len(w.Jobs)]; len(job.Status.Conditions) == 0 {
					end(job, rapid.SampledFrom([]batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobComplete, batchv1.JobFailed}).Draw(t, "end"))
				}
			case len(w.queries) > 0:
				w.answer(w.queries[event%len(w.queries)], rapid.SampledFrom([]rune("SSSSFIE")).Draw(t, "answer"))
			}
			w.reconcile()

			status := &w.Run.Status
			if verdict != nil && !reflect.DeepEqual(verdict, status) {
				t.Fatalf("the verdict changed: %s", cmp.Diff(verdict, status))
			}
			if len(slices.Compact(slices.Sorted(slices.Values(w.started)))) != len(w.started) {
				t.Fatalf("a Job started twice: %v", w.started)
			}
			running := slices.ContainsFunc(w.Jobs, func(job *batchv1.Job) bool { return len(job.Status.Conditions) == 0 })
			if !status.Phase.Completed() {
				if len(w.queries)+w.creates == 0 && w.plan.Again == 0 && !running {
					t.Fatalf("nothing would wake the run: %+v", status)
				}
				continue
			}
			if verdict = status.DeepCopy(); running || len(w.queries)+w.creates > 0 {
				t.Fatalf("a finished run still measures: %+v", w.plan)
			}
			for _, m := range metrics {
				r := metric{m, status}.result()
				if r != nil && (len(r.Measurements) > 2 || r.Count != r.Successful+r.Failed+r.Inconclusive || m.Count > 0 && r.Count > m.Count) {
					t.Fatalf("bad counts: %+v", r)
				}
				passed := r != nil && r.Successful >= max(1, m.ConsecutiveSuccessLimit) && (m.FailureLimit < 0 || r.Failed <= m.FailureLimit)
				if r != nil && r.Phase == v1alpha1.AnalysisPhaseSuccessful && !passed {
					t.Fatalf("%s never passed: %+v", m.Name, r)
				}
				if status.Phase == v1alpha1.AnalysisPhaseSuccessful && !passed {
					t.Fatalf("a success without evidence for %s: %+v", m.Name, r)
				}
			}
		}
	})
}
