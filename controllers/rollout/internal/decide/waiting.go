package decide

import (
	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// waiting says what keeps the Rollout from being settled, if anything does.
func (r report) waiting() plan.Wait {
	switch {
	case r.frozen() && r.fault.err != nil:
		return wait("ReadFailed", "an object that the Rollout names to become readable")
	case r.frozen():
		return wait("AbortOnly", "the next full reconcile, as only an abort is carried out for now")
	case r.fault != nil:
		return wait(r.fault.Reason, r.fault.Message)
	case r.status.Abort:
		return wait(v1alpha1.ReasonRolloutAborted, "a retry or another template")
	case r.stable == nil:
		return wait(reasonStableMissing, "the ReplicaSet of the stable revision "+r.status.StableRS)
	case r.spec.Paused:
		return wait(v1alpha1.ReasonRolloutPaused, "spec.paused to be cleared")
	case r.paused() && awaitsPerson(r.release):
		return wait(string(r.status.PauseConditions[0].Reason), "a promotion or an abort")
	case r.paused():
		return wait(string(r.status.PauseConditions[0].Reason), "the pause to run its time")
	case r.status.Canary.CurrentExperiment != "":
		return wait("ExperimentRunning", "the verdict of Experiment "+r.status.Canary.CurrentExperiment)
	}
	for _, record := range r.analyses.records() {
		// The steps wait for a background run only to start.
		if run := *record.status; run != nil && !r.promoted() && !run.Status.Completed() && (record.role != v1alpha1.RolloutTypeBackground || run.Status == "") {
			return wait("AnalysisRunning", "AnalysisRun "+run.Name)
		}
	}
	if pending := r.pending(); pending.Reason != "" {
		return pending
	}
	if r.old().sum((*replicaSet).size) > 0 {
		return wait("ScaleDownDelay", "old ReplicaSets to be scaled down")
	}
	return plan.Wait{}
}

// pending says what keeps the Rollout from being healthy, if anything does.
func (r report) pending() plan.Wait {
	status, canary := r.status, r.spec.Strategy.Canary
	_, relabelling := r.current.Annotations[annotationStaleMetadata]
	switch {
	case restartPending(r.spec, status):
		return wait("Restarting", "rollout is restarting")
	case status.UpdatedReplicas < r.replicas:
		return wait("PodsNotUpdated", "more replicas need to be updated")
	case status.AvailableReplicas < status.UpdatedReplicas:
		return wait("PodsUnavailable", "updated replicas are still becoming available")
	case canary == nil && status.BlueGreen.ActiveSelector != r.current.hash:
		return wait("CutoverPending", "active service cutover pending")
	case canary == nil && !r.promoted():
		return wait("AnalysisRunning", "waiting for analysis to complete")
	case canary != nil && canary.TrafficRouting == nil && status.Replicas > status.UpdatedReplicas:
		return wait("OldPodsTerminating", "old replicas are pending termination")
	case !r.weights.accepted() && r.unaccepted == "":
		return wait("WeightsNotAccepted", "waiting for the routers to accept the weights")
	case !r.weights.accepted():
		return wait("WeightsNotAccepted", "waiting for the weights to be accepted: "+r.unaccepted)
	case r.steps.current() == nil && r.analyses.unproven():
		return wait("AnalysisRunning", "waiting for each metric of the background analysis to pass")
	case !r.promoted():
		return wait("StepsPending", "waiting for all steps to complete")
	case canary != nil && r.weights.canary() > 0:
		return wait("TrafficMoving", "traffic is moving to the stable service")
	case relabelling:
		return wait("RelabellingPods", "pod metadata is being updated")
	}
	return plan.Wait{}
}

func wait(reason, message string) plan.Wait { return plan.Wait{Reason: reason, Message: message} }
