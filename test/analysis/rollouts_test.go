package analysis

import (
	"fmt"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// rollout waits for a state such as "rollout Paused: InconclusiveAnalysisRun".
func (l *lab) rollout(parts ...string) *v1alpha1.Rollout {
	l.t.Helper()
	ro := &v1alpha1.Rollout{}
	l.await("web", ro, func() string {
		if ro.Status.ObservedGeneration != fmt.Sprint(ro.Generation) {
			return "not yet observed"
		}
		return fmt.Sprintf("rollout %s: %s", ro.Status.Phase, ro.Status.Message)
	}, parts)
	return ro
}

// release deploys a Rollout named web, starts its next revision, and returns how the names of that revision's children start.
func (l *lab) release(strategy string) string {
	l.t.Helper()
	l.apply("Rollout", "web", `strategy: {`+strategy+`}, `+pods("web", "1"))
	l.rollout("rollout Healthy")
	l.apply("Rollout", "web", `strategy: {`+strategy+`}, `+pods("web", "2"))
	return "web-" + l.rollout("rollout ").Status.CurrentPodHash + "-2"
}

// command sends a status patch, as the command lines do.
func (l *lab) command(status string) {
	l.t.Helper()
	bed.PatchStatus(l.t, l.rollout(), `{status: {`+status+`}}`)
}

func use(template string) string { return `{templates: [{templateName: ` + template + `}]}` }

func TestStepAndBackgroundAnalysis(t *testing.T) {
	l := newLab(t)
	l.answer("health", "1")
	l.apply("ClusterAnalysisTemplate", l.ns, `metrics: [{name: up, interval: 1s, `+l.web("health")+`}]`)
	l.apply("AnalysisTemplate", "watch", `templates: [{templateName: `+l.ns+`, clusterScope: true}]`)
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, `+job("manual")+`}]`)
	child := l.release(`canary: {analysis: ` + use("watch") + `, steps: [{setWeight: 50}, {analysis: ` + use("smoke") + `}]}`)
	l.run(child+"-1", "[job Running: Running]")
	if slot := l.jobs()[0].Labels[shard.SlotLabel]; slot != shard.SlotValue(l.rollout()) {
		t.Errorf("the Job is in slot %s", slot)
	}
	l.answer("health", "0")
	l.rollout("rollout Degraded", "Background analysis", `Metric "up" assessed Failed`)
	l.run(child+"-1", "run Inconclusive")
	testbed.EventuallyEqual(l.t, "pods of Jobs", 0, func() int { return len(l.pendingPods()) })

	l.answer("health", "1")
	l.command("abort: false")
	l.run(child+"-1.1", "[job Running: Running]")
	l.endJob("succeed")
	l.rollout("rollout Healthy")
	l.run(child+".1", "run Successful: Run Terminated")
}

func TestPreAndPostPromotionAnalysis(t *testing.T) {
	l := newLab(t)
	bed.Apply(t, l.ns, `{apiVersion: v1, kind: Service, metadata: {name: active}, spec: {clusterIP: None, selector: {app: web}}}`)
	active := func() string { return l.services()[0].Spec.Selector[v1alpha1.LabelPodTemplateHash] }
	l.answer("health", "1")
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, `+job("manual")+`}]`)
	l.apply("AnalysisTemplate", "watch", `metrics: [{name: up, count: 100, interval: 1s, `+l.web("health")+`}]`)
	child := l.release(`blueGreen: {activeService: active, prePromotionAnalysis: ` + use("smoke") + `, postPromotionAnalysis: ` + use("watch") + `}`)
	l.run(child+"-pre", "[job Running: Running]")
	status := l.rollout().Status
	testbed.EventuallyEqual(l.t, "the active revision", status.StableRS, active)
	l.endJob("succeed")
	l.run(child+"-post", "[up Running: Successful")
	testbed.EventuallyEqual(l.t, "the active revision", status.CurrentPodHash, active)
	l.answer("health", "0")
	l.rollout("rollout Degraded", "post-promotion")
	testbed.EventuallyEqual(l.t, "the active revision", status.StableRS, active)
}

const experimentStep = `canary: {steps: [{experiment: {scaleDownDelaySeconds: 1, templates: [{name: old, specRef: stable}, {name: new, specRef: canary, service: {}}],
	analyses: [{name: check, templateName: smoke, requiredForCompletion: true}]}}]}`

func TestExperimentStepWithScalingAndRetry(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, `+job("manual")+`}]`)
	child := l.release(experimentStep) + "-0"
	l.experiment(child, "experiment Running", "-check Running")
	bed.Patch(l.t, l.rollout(), `{spec: {replicas: 2}}`)
	l.endJob("fail")
	l.rollout("rollout Degraded", "Experiment", `Metric "job" assessed Failed`)

	l.command("abort: false")
	l.endJob("succeed")
	ro := l.rollout("rollout Healthy")
	testbed.EventuallyEqual(l.t, "pods in all", 2, func() (n int32) {
		for _, rs := range l.sets() {
			n += *rs.Spec.Replicas
		}
		return n
	})
	if slot := l.jobs()[0].Labels[shard.SlotLabel]; slot != shard.SlotValue(ro) || l.experimentCount() != 2 {
		t.Errorf("%d Experiments, with a Job in slot %s", l.experimentCount(), slot)
	}
}

func TestAnImageThatNeverPullsPromotesNothing(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, `+job("manual")+`}]`)
	child := l.release(`canary: {steps: [{analysis: ` + use("smoke") + `}]}`)
	bed.PatchStatus(t, l.pod(), `{status: {containerStatuses: [{name: check, state: {waiting: {reason: ImagePullBackOff}}}]}}`)
	l.run(child+"-0", "run Inconclusive", "ImagePullBackOff")
	l.rollout("rollout Paused: InconclusiveAnalysisRun")
}

func TestARunTerminatedWithoutEvidencePromotesNothing(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "slow", `metrics: [{name: up, `+l.web("hang")+`}]`)
	child := l.release(`canary: {steps: [{analysis: ` + use("slow") + `}]}`)
	bed.Patch(l.t, l.run(child+"-0", "run Running"), `{spec: {terminate: true}}`)
	l.rollout("rollout Paused: InconclusiveAnalysisRun")
}

func TestAMetricThatNeverPassedPromotesNothing(t *testing.T) {
	l := newLab(t)
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, count: 1, failureLimit: 1, `+job("fail")+`}]`)
	l.run(l.release(`canary: {steps: [{analysis: `+use("smoke")+`}]}`)+"-0", "run Failed", "no success after count (1)")
	l.rollout("rollout Degraded")
}

func TestTheExample(t *testing.T) {
	l := newLab(t)
	bed.Kubectl(t, "apply", "-n", l.ns, "-f", "../../examples/analysis.yaml").OK(t)
	bed.Flotilla(t, "rollout", "status", "-n", l.ns, "checkout").OK(t)
	bed.Flotilla(t, "rollout", "set-image", "-n", l.ns, "checkout", "web=nginx:1.29-alpine").OK(t)
	bed.Flotilla(t, "rollout", "status", "-n", l.ns, "checkout").OK(t)
	if jobs := l.jobs(); len(jobs) != 3 || jobs[0].Spec.Template.Spec.Containers[0].Env[0].Value != "checkout-canary" {
		t.Errorf("the Jobs are %+v", jobs)
	}
}

func TestLagAndConflictsAbortNothing(t *testing.T) {
	l := newLab(t)
	l.labels = `{` + v1alpha1.LabelInstanceID + `: lagging}`
	bed.NewFleet(t, testbed.FleetOptions{Replicas: 2, Args: []string{controllers, "--instance-id=lagging", "--kubeconfig", bed.Lagging(t)}})
	l.apply("AnalysisTemplate", "smoke", `metrics: [{name: job, count: 2, interval: 1s, `+job("succeed")+`}]`)
	l.experiment(l.release(experimentStep)+"-0", "experiment Successful")
	l.rollout("rollout Healthy")
	if got := fmt.Sprint(l.created("experiments"), l.created("analysisruns"), l.created("jobs"), l.created("replicasets")); got != "1 1 2 4" {
		t.Errorf("Experiments, runs, Jobs and ReplicaSets created: %s", got)
	}
}
