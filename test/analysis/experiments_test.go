package analysis

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func pods(app, tag string) string {
	return fmt.Sprintf(`selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
		spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: "web:%[2]s", ports: [{name: http, containerPort: 80}, {name: admin, containerPort: 81}]}]}}`, app, tag)
}

func (l *lab) experiment(name string, parts ...string) *v1alpha1.Experiment {
	l.t.Helper()
	e := &v1alpha1.Experiment{}
	l.await(name, e, func() string {
		return fmt.Sprintf("experiment %s: %s %v", e.Status.Phase, e.Status.Message, e.Status.AnalysisRuns)
	}, parts)
	return e
}

func (l *lab) sets() []appsv1.ReplicaSet {
	var list appsv1.ReplicaSetList
	l.list(&list)
	return list.Items
}

// sizes reads as "test-a=1 test-b=0?", with a ? after a ReplicaSet that has no owner.
func (l *lab) sizes() string {
	var sizes []string
	for _, rs := range l.sets() {
		sizes = append(sizes, fmt.Sprint(rs.Name, "=", *rs.Spec.Replicas, strings.Repeat("?", 1-len(rs.OwnerReferences))))
	}
	return strings.Join(sizes, " ")
}

func (l *lab) services() []corev1.Service {
	var list corev1.ServiceList
	l.list(&list)
	return list.Items
}

func (l *lab) serviceCount() int { return len(l.services()) }

func TestExperimentFromStartToRetry(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "check", `args: [{name: of}], metrics: [{name: job, `+job("manual")+`}]`)
	l.apply("Experiment", "test", `scaleDownDelaySeconds: 2, templates: [{name: a, replicas: 2, service: {}, `+pods("web", "1")+`}, {name: b, `+pods("web", "1")+`}],
		analyses: [{name: check, templateName: check, requiredForCompletion: true, args: [{name: of, value: "{{templates.a.replicaset.name}} {{templates.a.podTemplateHash}}"}]}]`)
	l.experiment("test", "experiment Running", "test-check Running")
	a, b := l.sets()[0].Spec.Template.Labels, l.sets()[1].Spec.Template.Labels
	if selector := l.services()[0].Spec.Selector; !maps.Equal(selector, a) || maps.Equal(a, b) {
		t.Errorf("the Service selects %v of %v and %v", selector, a, b)
	}
	if got := *l.run("test-check").Spec.Args[0].Value; got != "test-a "+a[v1alpha1.LabelPodTemplateHash] {
		t.Errorf("the argument is %q", got)
	}
	l.endJob("fail")
	failed := l.experiment("test", "experiment Failed", "failureLimit")
	testbed.EventuallyEqual(l.t, "sizes", "test-a=0 test-b=0", l.sizes)
	testbed.EventuallyEqual(l.t, "Services", 0, l.serviceCount)

	bed.Patch(l.t, failed, `{status: null}`)
	l.experiment("test", "experiment Running", "test-check.1 Running")
	testbed.EventuallyEqual(l.t, "sizes", "test-a=2 test-b=1", l.sizes)
	testbed.EventuallyEqual(l.t, "Services", 1, l.serviceCount)
	l.endJob("succeed")
	l.experiment("test", "experiment Successful")
	metrics, err := bed.Fleet.Metrics(t.Context())
	testbed.Must(t, err)
	testbed.EventuallyEqual(l.t, "series", 1, func() float64 { return metrics.Sum("experiment_info", "namespace", l.ns) })
}

func TestHowExperimentsEnd(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "endless", `metrics: [{name: up, interval: 1s, `+l.web("good")+`}]`)
	l.apply("AnalysisTemplate", "graphite", `metrics: [{name: up, provider: {graphite: {}}}]`)
	one, endless := `templates: [{name: a, `+pods("web", "1")+`}]`, `, analyses: [{name: check, templateName: endless}]`
	l.apply("Experiment", "timed", one+endless+`, duration: 6s`)
	l.apply("Experiment", "terminated", one)
	l.apply("Experiment", "robbed", one+endless)
	l.apply("Experiment", "late", `progressDeadlineSeconds: 2, templates: [{name: a, `+pods("web", "unready")+`}]`)
	l.apply("Experiment", "missing", one+`, analyses: [{name: check, templateName: missing}]`)
	l.apply("Experiment", "unsupported", one+`, analyses: [{name: check, templateName: graphite}]`)
	l.apply("Experiment", "refused", `templates: [{name: a, `+strings.Replace(pods("web", "1"), "name: web", "name: Web", 1)+`}]`)

	bed.Patch(l.t, l.experiment("terminated", "experiment Running"), `{spec: {terminate: true}}`)
	l.experiment("terminated", "experiment Successful")
	l.experiment("robbed", "robbed-check Running")
	testbed.Must(t, bed.Client.Delete(t.Context(), l.run("robbed-check")))
	l.experiment("robbed", "experiment Error", "was deleted")
	l.experiment("late", "experiment Failed", "progressDeadlineSeconds (2)")
	l.experiment("missing", "experiment Error", "AnalysisTemplate 'missing' not found")
	l.experiment("unsupported", "experiment Error", "provider.graphite")
	l.experiment("refused", "experiment Error", "containers[0].name")
	if timed := l.experiment("timed", "experiment Successful"); time.Since(timed.Status.AvailableAt.Time) < 6*time.Second {
		t.Errorf("it ended early, having started at %v", timed.Status.AvailableAt)
	}
	l.run("timed-check", "Run Terminated")
}

func TestInvalidSpecHasACurrentMessage(t *testing.T) {
	l := newLab(t)
	a := `{name: a, ` + pods("web", "1") + `}`
	l.apply("Experiment", "test", `templates: [`+a+`, `+a+`]`)
	l.experiment("test", "InvalidSpec", "spec.templates[1].name")
	l.apply("Experiment", "test", `duration: soon, templates: [`+a+`]`)
	if conditions := l.experiment("test", "InvalidSpec", "spec.duration").Status.Conditions; len(conditions) != 1 || strings.Contains(conditions[0].Message, "templates") {
		t.Errorf("conditions: %+v", conditions)
	}
	testbed.EventuallyEqual(l.t, "sizes", "", l.sizes)
	l.apply("Experiment", "test", `templates: [`+a+`]`)
	if conditions := l.experiment("test", "experiment Running").Status.Conditions; len(conditions) != 1 || conditions[0].Type != v1alpha1.ExperimentProgressing {
		t.Errorf("conditions: %+v", conditions)
	}
}

func TestAdoptionReleaseAndDeletion(t *testing.T) {
	l := newLab(t)
	templates := func(b string) string {
		return `templates: [{name: a, ` + pods("a", "1") + `}, {name: b, ` + pods("b", b) + `}]`
	}
	l.apply("Experiment", "test", templates("1"))
	testbed.Must(t, bed.Client.Delete(t.Context(), l.experiment("test", "experiment Running"), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	testbed.EventuallyEqual(l.t, "Experiments", 0, l.experimentCount)
	testbed.EventuallyEqual(l.t, "sizes", "test-a=1? test-b=1?", l.sizes)

	l.apply("Experiment", "test", templates("2"))
	testbed.EventuallyEqual(l.t, "sizes", "test-a=1 test-b=1? test-b-1=1", l.sizes)
	bed.Patch(l.t, &l.sets()[0], `{metadata: {labels: {app: debug}}}`)
	testbed.EventuallyEqual(l.t, "sizes", "test-a=1? test-a-1=1 test-b=1? test-b-1=1", l.sizes)

	testbed.Must(t, bed.Client.Delete(t.Context(), l.experiment("test"), client.PropagationPolicy(metav1.DeletePropagationForeground)))
	testbed.EventuallyEqual(l.t, "Experiments", 0, l.experimentCount)
	testbed.EventuallyEqual(l.t, "sizes", "test-a=1? test-b=1?", l.sizes)
	testbed.EventuallyEqual(l.t, "ReplicaSets ever created", 4, func() int { return l.created("replicasets") })
}

func (l *lab) experimentCount() int {
	var list v1alpha1.ExperimentList
	l.list(&list)
	return len(list.Items)
}

// The children are as Argo Rollouts makes them: without our labels, and under its own hash.
func TestAnExperimentThatArgoRolloutsLeftContinues(t *testing.T) {
	l := newLab(t)
	l.labels = `{` + v1alpha1.LabelInstanceID + `: original}`
	l.apply("Experiment", "test", `scaleDownDelaySeconds: 0, templates: [{name: a, service: {}, `+pods("web", "1")+`}],
		analyses: [{name: check, templateName: gone, requiredForCompletion: true}]`)
	left := l.experiment("test")
	owned := fmt.Sprintf(`ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Experiment, name: test, uid: %s, controller: true}],
		annotations: {experiment.argoproj.io/name: test, experiment.argoproj.io/template-name: a}`, left.UID)
	const labels = "web, " + v1alpha1.LabelPodTemplateHash + ": theirs"
	bed.Apply(t, l.ns, `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: test-a, labels: {app: `+labels+`}, `+owned+`}, spec: {`+pods(labels, "1")+`}}`)
	bed.Apply(t, l.ns, `{apiVersion: v1, kind: Service, metadata: {name: test-a, `+owned+`}, spec: {selector: {app: `+labels+`}, ports: [{port: 80}]}}`)
	bed.Apply(t, l.ns, `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun, metadata: {name: test-check, `+owned+`}, spec: {metrics: [{name: job, `+job("manual")+`}]}}`)
	bed.Patch(l.t, left, `{metadata: {labels: null}, status: {phase: Running, availableAt: "`+time.Now().UTC().Format(time.RFC3339)+`",
		analysisRuns: [{name: check, analysisRun: test-check, phase: Running}], templateStatuses: [{name: a, status: Running,
			serviceName: test-a, podTemplateHash: theirs, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}]}}`)
	l.endJob("succeed")
	l.experiment("test", "experiment Successful")
	testbed.EventuallyEqual(l.t, "sizes", "test-a=0", l.sizes)
	testbed.EventuallyEqual(l.t, "Services", 0, l.serviceCount)
}
