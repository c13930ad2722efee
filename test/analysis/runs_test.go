package analysis

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestCountsDryRunAndRetention(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisRun", "run", `args: [{name: times, value: "3"}], dryRun: [{metricName: dry}], measurementRetention: [{metricName: up, limit: 2}],
		metrics: [{name: up, count: "{{args.times}}", interval: 1s, `+l.web("good")+`}, {name: dry, `+l.web("bad")+`}]`)
	run := l.run("run", "run Successful", "[up Successful: Successful Successful]", "[dry Failed: Failed]")
	if s := run.Status; len(l.times("good")) != 3 || s.RunSummary != (v1alpha1.RunSummary{Count: 1, Successful: 1}) || s.DryRunSummary.Failed != 1 {
		t.Errorf("%d requests gave %+v", len(l.times("good")), s)
	}
	l.expectEvent("AnalysisRunSuccessful")

	metrics, err := bed.Fleet.Metrics(t.Context())
	testbed.Must(t, err)
	for name, labels := range map[string][]string{
		"analysis_run_info":         {"phase", "Successful"},
		"analysis_run_phase":        {},
		"analysis_run_metric_type":  {"metric", "up", "type", "Web"},
		"analysis_run_metric_phase": {"dry_run", "true", "phase", "Failed"},
	} {
		if got := metrics.Sum(name, append(labels, "namespace", l.ns)...); got != 1 {
			t.Errorf("%s%v adds up to %v in the fleet", name, labels, got)
		}
	}

	l.apply("AnalysisTemplate", "check", `metrics: [{name: up, `+l.web("good")+`}]`)
	testbed.EventuallyEqual(l.t, "series of the template in the fleet", 2, func() float64 {
		metrics, err := bed.Fleet.Metrics(t.Context())
		testbed.Must(t, err)
		return metrics.Sum("analysis_template_info", "namespace", l.ns) + metrics.Sum("analysis_template_metric_info", "namespace", l.ns, "type", "Web")
	})

	since := time.Now()
	testbed.Consistently(t, 2*time.Second, "a finished run to cost nothing", func() error {
		requests, err := bed.Audit(func(r testbed.Request) bool {
			return r.Namespace == l.ns && r.Received.After(since) && bed.Fleet.Replica(r.User) != nil
		})
		if len(requests) > 0 {
			return fmt.Errorf("%+v", requests)
		}
		return err
	})
	bed.Patch(l.t, run, `{spec: {ttlStrategy: {secondsAfterCompletion: 1000, secondsAfterSuccess: 1}}}`)
	testbed.EventuallyEqual(l.t, "the run is gone", true, func() bool { return apierrors.IsNotFound(bed.Client.Get(t.Context(), l.key("run"), run)) })
}

func TestAFailureStopsTheOtherMetrics(t *testing.T) {
	l := newLab(t)
	l.answer("health", "1")
	l.apply("AnalysisRun", "run", `metrics: [{name: up, interval: 1s, `+l.web("health")+`}, {name: slow, `+l.web("hang")+`}, {name: job, `+job("manual")+`}]`)
	l.run("run", "[up Running: Successful", "[job Running: Running]")
	l.answer("health", "0")
	l.run("run", `run Failed: Metric "up" assessed Failed due to failed (1) > failureLimit (0)`, "[job Inconclusive: Inconclusive]")
	testbed.EventuallyEqual(l.t, "Jobs", 0, l.jobCount)
}

func TestBadSpecsAreRefusedByName(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisRun", "wavefront", `metrics: [{name: up, provider: {wavefront: {query: up}}}]`)
	l.apply("AnalysisRun", "plugin", `metrics: [{name: up, provider: {plugin: {acme/meter: {}}}}]`)
	l.apply("AnalysisRun", "image", `metrics: [{name: up, consecutiveErrorLimit: 0, provider: {job: {spec: {template: {spec: {containers: [{name: c}]}}}}}}]`)
	l.apply("AnalysisRun", "quantity", `metrics: [{name: up, `+strings.Replace(job("succeed"), "name: check", "name: check, resources: {limits: {cpu: lots}}", 1)+`}]`)
	testbed.Eventually(t, "a run that does not decode to be refused", func() error {
		state := bed.Kubectl(t, "get", "analysisrun", "quantity", "-n", l.ns, "-o", "jsonpath={.status.phase}: {.status.message}").OK(t)
		if !strings.HasPrefix(state, "Error: InvalidSpec") || !strings.Contains(state, "quantit") {
			return fmt.Errorf("it is %s", state)
		}
		return nil
	})
	l.run("wavefront", "run Error: InvalidSpec", "provider.wavefront is not supported")
	l.run("plugin", "run Error: InvalidSpec", "plugin[acme/meter]")
	l.run("image", "run Error", "containers[0].image: Required")
}

func TestSlowProvidersHoldUpNoOtherRun(t *testing.T) {
	l := newLab(t)
	const slow = 60 // more than the fleet's workers
	for i := range slow {
		l.apply("AnalysisRun", fmt.Sprint("slow-", i), `metrics: [{name: up, `+l.web("hang")+`}]`)
	}
	testbed.EventuallyEqual(l.t, "a full share of requests that hang", true, func() bool { return len(l.times("hang")) >= 8 })
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer other.Close()
	l.apply("AnalysisRun", "quick", `metrics: [{name: up, provider: {web: {url: "`+other.URL+`"}}}]`)
	l.run("quick", "run Successful")
	if got, most := len(l.times("hang")), 8*len(bed.Fleet.All()); got > most {
		t.Errorf("the provider has %d requests at once, want at most %d", got, most)
	}
	bed.Patch(l.t, l.run("slow-0", "run Running"), `{spec: {terminate: true}}`)
	l.run("slow-0", "run Inconclusive", "termination before it had passed")
}

func TestARunCannotReadTheFleetsOwnPort(t *testing.T) {
	l := newLab(t)
	for i, replica := range bed.Fleet.All() {
		name := fmt.Sprint("run-", i)
		l.apply("AnalysisRun", name, `metrics: [{name: up, consecutiveErrorLimit: 0, provider: {web: {url: "http://`+replica.Address+`/metrics"}}}]`)
		l.run(name, "run Error", "the fleet's own port is refused")
	}
}

func TestSecretsStayHiddenAndInTheirNamespace(t *testing.T) {
	l := newLab(t)
	const token = "s3cr3t/t0ken"
	elsewhere := bed.Namespace(t)
	bed.Apply(t, l.ns, `{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {token: "`+token+`"}}`)
	bed.Apply(t, elsewhere, `{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {token: "`+token+`"}}`)
	bed.Apply(t, bed.Fleet.Namespace, `{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {token: "`+token+`"}}`)
	spec := func(secret string) string {
		return `args: [{name: token, valueFrom: {secretKeyRef: {name: "` + secret + `", key: token}}}], metrics: [
			{name: echo, consecutiveErrorLimit: 0, successCondition: 'result endsWith "Bearer {{args.token}}"',
				provider: {web: {url: "` + l.url + `/echo?{{args.token}}", headers: [{key: Authorization, value: "Bearer {{args.token}}"}]}}}]`
	}
	l.apply("AnalysisRun", "own", spec("mine"))
	l.apply("AnalysisRun", "foreign", spec("theirs"))
	l.apply("AnalysisRun", "path", spec(elsewhere+"/theirs"))
	l.apply("AnalysisRun", "job", `args: [{name: token, valueFrom: {secretKeyRef: {name: mine, key: token}}}],
		metrics: [{name: job, consecutiveErrorLimit: 0, `+job("succeed", `completionMode: "{{args.token}}"`)+`}]`)
	l.apply("AnalysisRun", "command", `args: [{name: token, valueFrom: {secretKeyRef: {name: mine, key: token}}}],
		metrics: [{name: job, `+strings.Replace(job("succeed"), "name: check", `name: check, args: ["--token={{args.token}}"]`, 1)+`}]`)
	if value := l.run("own", "run Successful").Status.MetricResults[0].Measurements[0].Value; value != "***** Bearer *****" {
		t.Errorf("the value is %q", value)
	}
	l.run("foreign", "run Error", `secrets "theirs" not found`)
	l.run("path", "run Error", "is not the name of a Secret")
	l.run("job", "run Error: InvalidSpec", "key 'token' of Secret 'mine'")
	l.run("command", "run Successful")

	var runs v1alpha1.AnalysisRunList
	l.list(&runs)
	seen, err := json.Marshal([]any{runs, l.jobs()})
	testbed.Must(t, err)
	text := string(seen) + l.events()
	for _, replica := range bed.Fleet.All() {
		text += replica.Log()
	}
	if strings.Contains(text, "s3cr3t") {
		t.Error("the Secret shows in a run, a Job, an Event or a log")
	}
}

func TestJobs(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisRun", "run", `metrics: [{name: Smoke Test, count: 2, interval: 1s, `+job("manual", "ttlSecondsAfterFinished: 0")+`}]`)
	run := l.run("run", "Running: Running]")
	if started := l.jobs()[0]; started.Labels[shard.SlotLabel] != shard.SlotValue(run) || started.Spec.TTLSecondsAfterFinished != nil {
		t.Errorf("the Job is %+v", started)
	}
	l.endJob("succeed")
	l.run("run", "Running: Successful Running]")
	l.endJob("fail")
	l.run("run", "run Failed", "Failed: Successful Failed]")
	testbed.EventuallyEqual(l.t, "Jobs without their TTL", 0, func() (n int) {
		for _, ended := range l.jobs() {
			if ended.Spec.TTLSecondsAfterFinished == nil {
				n++
			}
		}
		return n
	})
	testbed.EventuallyEqual(l.t, "Jobs ever created", 2, func() int { return l.created("jobs") })
}

func TestADeletedJobIsNoEvidence(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisRun", "run", `metrics: [{name: job, consecutiveErrorLimit: 0, `+job("manual")+`}]`)
	l.run("run", "Running: Running]")
	testbed.Must(t, bed.Client.Delete(t.Context(), &l.jobs()[0], client.PropagationPolicy(metav1.DeletePropagationBackground)))
	l.run("run", "run Error", "may have been deleted")
}

func TestARunThatIsBeingDeletedStartsNothing(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisRun", "run", `metrics: [{name: job, initialDelay: 1h, `+job("succeed")+`}]`)
	run := l.run("run", "run Running")
	bed.Patch(l.t, run, `{metadata: {finalizers: [example.com/hold]}}`)
	testbed.Must(t, bed.Client.Delete(t.Context(), run))
	bed.Patch(l.t, run, `{spec: {metrics: [{name: job, `+job("succeed")+`}]}}`)
	testbed.Consistently(t, 2*time.Second, "no Job", func() error {
		if n := l.jobCount(); n > 0 {
			return fmt.Errorf("there are %d", n)
		}
		return nil
	})
}

// The objects are as Argo Rollouts leaves them: without our labels, and with a measurement that waits for its Job.
func TestARunThatArgoRolloutsLeftContinues(t *testing.T) {
	l := newLab(t)
	l.labels = `{` + v1alpha1.LabelInstanceID + `: original}`
	l.apply("AnalysisRun", "run", `metrics: [{name: job, `+job("manual")+`}, {name: up, count: 3, interval: 1s, `+l.web("good")+`}]`)
	run := l.run("run")
	left := &batchv1.Job{Spec: run.Spec.Metrics[0].Provider.Job.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: l.ns, Name: string(run.UID) + ".job.1", Labels: map[string]string{v1alpha1.LabelAnalysisRunUID: string(run.UID)},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(run, v1alpha1.GroupVersion.WithKind("AnalysisRun"))},
	}}
	left.Spec.Template.Labels = left.Labels
	testbed.Must(t, bed.Client.Create(t.Context(), left))
	then := time.Now().UTC().Format(time.RFC3339)
	bed.Patch(l.t, run, fmt.Sprintf(`{metadata: {labels: null}, status: {phase: Running, startedAt: %[1]q, metricResults: [
		{name: job, phase: Running, measurements: [{phase: Running, startedAt: %[1]q, resumeAt: %[1]q, metadata: {job-name: %[2]q, job-namespace: %[3]q}}]},
		{name: up, phase: Running, count: 2, successful: 2, measurements: [{phase: Successful, startedAt: %[1]q, finishedAt: %[1]q}]}]}}`, then, left.Name, l.ns))
	l.run("run", "[up Successful", "[job Running: Running]")
	l.endJob("succeed")
	l.run("run", "run Successful", "[job Successful: Successful]")
	if jobs, asked := l.created("jobs"), len(l.times("good")); jobs != 1 || asked != 1 {
		t.Errorf("%d Jobs and %d requests", jobs, asked)
	}
}

func TestAHandoverKeepsTheScheduleAndStartsNoJobTwice(t *testing.T) {
	l := newLab(t)
	l.labels = `{` + v1alpha1.LabelInstanceID + `: handover}`
	fleet := bed.NewFleet(t, testbed.FleetOptions{Replicas: 2, Args: []string{controllers, "--instance-id=handover", "--lease-duration=5s", "--renew-period=1s"}})
	const interval = 15 * time.Second
	l.apply("AnalysisRun", "run", `metrics: [{name: job, `+job("manual")+`}, {name: up, count: 2, interval: `+interval.String()+`, `+l.web("good")+`},
		{name: slow, `+l.web("slow")+`}]`)
	l.run("run", "[job Running: Running]", "[up Running: Successful]")
	testbed.EventuallyEqual(l.t, "requests that hang", 1, func() int { return len(l.times("slow")) })
	l.answer("slow", "1")

	metrics, err := fleet.Metrics(t.Context())
	testbed.Must(t, err)
	fleet.Replica(string(metrics.Select("analysis_run_info", "namespace", l.ns)[0].Metric["pod"])).Kill()
	l.endJob("succeed")
	l.run("run", "run Successful", "[job Successful: Successful]", "[up Successful: Successful Successful]", "[slow Successful: Successful]")
	// Stored times are rounded down to the second.
	if times := l.times("good"); len(times) != 2 || times[1].Sub(times[0]) < interval-time.Second || l.created("jobs") != 1 {
		t.Errorf("%d Jobs, and requests at %v", l.created("jobs"), times)
	}
}
