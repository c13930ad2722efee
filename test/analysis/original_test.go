package analysis

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
)

func TestBesideAndAfterArgoRollouts(t *testing.T) {
	argorollouts.Need(t)
	l := newLab(t)
	const theirs = `{` + v1alpha1.LabelInstanceID + `: argo}`
	argo := argorollouts.Start(t, bed.Cluster, argorollouts.Options{Args: []string{"--instance-id=argo"}})

	// The same runs get the same statuses from both.
	good, bad := l.web("good"), l.web("bad")
	specs := []string{
		`metrics: [{name: m, count: 2, interval: 1s, ` + good + `}]`,
		`metrics: [{name: m, interval: 1s, failureLimit: 1, ` + bad + `}]`,
		`metrics: [{name: m, count: 1, failureLimit: 1, ` + bad + `}]`,
		`metrics: [{name: m, failureCondition: result == 2, ` + bad + `}]`,
		`metrics: [{name: m, interval: 1s, consecutiveSuccessLimit: 2, ` + good + `}]`,
		`metrics: [{name: m, ` + bad + `}], dryRun: [{metricName: m}]`,
		`metrics: [{name: m, count: 3, interval: 1s, ` + good + `}], measurementRetention: [{metricName: m, limit: 1}]`,
		`metrics: [{name: m, ` + bad + `}, {name: later, initialDelay: 1h, ` + good + `}]`,
		`metrics: [{name: m, ` + good + `}], terminate: true`,
	}
	for i, spec := range specs {
		l.labels = "{}"
		l.apply("AnalysisRun", fmt.Sprint("ours-", i), spec)
		l.labels = theirs
		l.apply("AnalysisRun", fmt.Sprint("theirs-", i), spec)
	}
	verdict := func(name string) v1alpha1.AnalysisRunStatus {
		testbed.EventuallyEqual(l.t, name+" has ended", true, func() bool { return l.run(name).Status.Phase.Completed() })
		return l.run(name).Status
	}
	for i, spec := range specs {
		if diff := cmp.Diff(verdict(fmt.Sprint("theirs-", i)), verdict(fmt.Sprint("ours-", i)), cmpopts.IgnoreTypes(&metav1.Time{})); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}

	// A fleet finishes a release that Argo Rollouts left in an Experiment, whose run waits for a Job.
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, `+job("manual")+`}]`)
	child := l.release(experimentStep) + "-0"
	l.run(child+"-check", "[job Running: Running]")
	testbed.EventuallyEqual(l.t, "Services", 1, l.serviceCount)
	argo.Kill()
	bed.NewFleet(t, testbed.FleetOptions{Replicas: 2, Args: []string{controllers, "--instance-id=argo", "--guard-argo-rollouts=false"}})
	l.endJob("succeed")
	l.experiment(child, "experiment Successful")
	l.rollout("rollout Healthy")
	testbed.EventuallyEqual(l.t, "Services", 0, l.serviceCount)
	if got := fmt.Sprint(l.created("experiments"), l.created("jobs"), l.created("replicasets"), l.created("services")); got != "1 1 4 1" {
		t.Errorf("Experiments, Jobs, ReplicaSets and Services created: %s", got)
	}
}
