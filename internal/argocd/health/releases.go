package health

import (
	"cmp"
	"strconv"
)

func rollout(o fields) verdict {
	if !rolloutObserved(o) {
		return unobserved
	}
	switch phase := o.text("status.phase"); phase {
	case "":
		return rolloutWithoutPhase(o)
	case "Paused":
		return withMessage(o, Suspended)
	case "Healthy", "Progressing", "Degraded":
		return withMessage(o, Status(phase))
	}
	return withMessage(o, Unknown)
}

func rolloutObserved(o fields) bool {
	// Early controllers recorded a hash here, which says nothing either way.
	seen, err := strconv.ParseInt(o.text("status.observedGeneration"), 10, 64)
	if !o.has("status") || err == nil && seen < o.number("metadata.generation") {
		return false
	}
	annotations, _ := o.get("metadata.annotations").(map[string]any)
	workload, ok := annotations["rollout.argoproj.io/workload-generation"]
	return !ok || !o.has("spec.workloadRef") || workload == o.text("status.workloadObservedGeneration")
}

// rolloutWithoutPhase judges a status written by a controller from before status.phase.
func rolloutWithoutPhase(o fields) verdict {
	progress, hash := o.condition("Progressing"), o.text("status.currentPodHash")
	switch reason := progress.text("reason"); {
	case o.condition("InvalidSpec") != nil:
		return o.condition("InvalidSpec").as(Degraded)
	case reason == "RolloutAborted" || reason == "ProgressDeadlineExceeded":
		return progress.as(Degraded)
	case o.flag("spec.paused") || len(o.list("status.pauseConditions")) > 0:
		return Suspended.because("The Rollout is paused")
	case hash == "":
		return unobserved
	}
	stable := cmp.Or(o.text("status.stableRS"), o.text("status.canary.stableRS"))
	promoted, pods := stable == hash, replacedPods(o)
	if o.has("spec.strategy.blueGreen") {
		promoted = o.text("status.blueGreen.activeSelector") == hash && cmp.Or(stable, hash) == hash
		// The old pods stay for a while after the switch.
		if min(o.number("status.updatedReplicas"), o.number("status.availableReplicas")) >= o.desiredReplicas() {
			pods = healthy
		}
	}
	if pods == healthy && !promoted {
		return Progressing.because("The new version is not promoted yet")
	}
	return pods
}

// analysis judges AnalysisRuns and Experiments, which share their phases.
func analysis(o fields) verdict {
	switch o.text("status.phase") {
	case "Successful":
		return withMessage(o, Healthy)
	case "Failed", "Error":
		return withMessage(o, Degraded)
	case "Inconclusive":
		return withMessage(o, Unknown)
	}
	return withMessage(o, Progressing)
}

func workflow(o fields) verdict {
	switch o.text("status.phase") {
	case "Succeeded":
		return withMessage(o, Healthy)
	case "Failed", "Error":
		return withMessage(o, Degraded)
	case "", "Pending", "Running":
		return withMessage(o, Progressing)
	}
	return withMessage(o, Unknown)
}

func deploymentConfig(o fields) verdict {
	progress, available := o.condition("Progressing"), o.condition("Available")
	finished := progress.is("True") && progress.text("reason") == "NewReplicationControllerAvailable"
	switch {
	case !o.observed() || progress == nil && available == nil:
		return unobserved
	case o.flag("spec.paused"):
		return Suspended.because("The DeploymentConfig is paused")
	case progress.is("False"):
		return progress.as(Degraded)
	case finished && (available.is("True") || o.number("status.replicas") == 0):
		return healthy
	// Pods exist, none is available, and no release is known to be under way.
	case progress.is("Unknown") && available.is("False") && o.number("status.replicas") > 0:
		return available.as(Degraded)
	case progress == nil && o.desiredReplicas() == 0:
		return healthy
	}
	return progress.as(Progressing)
}

func composition(o fields) verdict {
	state, problem := o.text("status.simplified.status"), o.text("status.simplified.error")
	current := o.number("status.currentSynthesis.observedCompositionGeneration") >= o.number("metadata.generation")
	switch {
	case state == "", state == "Ready" && !current:
		return unobserved
	case state == "Ready":
		return healthy
	case state == "SynthesisBackoff":
		return Degraded.because("%s: %s", state, problem)
	case problem != "":
		return Progressing.because("%s: %s", state, problem)
	}
	return Progressing.because("%s", state)
}

func symphony(o fields) verdict {
	if !o.observed() || !o.has("status.ready") {
		return Progressing.because("Waiting for its Compositions")
	}
	return healthy
}
