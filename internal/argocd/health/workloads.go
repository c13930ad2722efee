package health

import "strings"

func deployment(o fields) verdict {
	switch progress := o.condition("Progressing"); {
	case o.flag("spec.paused"):
		return Suspended.because("The Deployment is paused")
	case !o.observed():
		return unobserved
	case progress.text("reason") == "ProgressDeadlineExceeded":
		return progress.as(Degraded)
	}
	return replacedPods(o)
}

// replacedPods is Healthy once the desired pods are all new and available, and the old ones are gone.
func replacedPods(o fields) verdict {
	updated := o.number("status.updatedReplicas")
	if desired := o.desiredReplicas(); updated < desired {
		return Progressing.because("%d of %d pods are updated", updated, desired)
	}
	if old := o.number("status.replicas") - updated; old > 0 {
		return Progressing.because("%d old pods are still to stop", old)
	}
	if available := o.number("status.availableReplicas"); available < updated {
		return Progressing.because("%d of %d updated pods are available", available, updated)
	}
	return healthy
}

func statefulSet(o fields) verdict {
	desired, ready, updated := o.desiredReplicas(), o.number("status.readyReplicas"), o.number("status.updatedReplicas")
	switch {
	case !o.observed() || o.number("status.observedGeneration") == 0:
		return unobserved
	case ready < desired:
		return Progressing.because("%d of %d pods are ready", ready, desired)
	case o.text("spec.updateStrategy.type") == "OnDelete":
		return healthy
	case o.has("spec.updateStrategy.rollingUpdate"):
		if due := desired - o.number("spec.updateStrategy.rollingUpdate.partition"); updated < due {
			return Progressing.because("%d of %d pods are updated", updated, due)
		}
	case o.text("status.updateRevision") != o.text("status.currentRevision"):
		return Progressing.because("%d of %d pods are updated", updated, desired)
	}
	return healthy
}

func daemonSet(o fields) verdict {
	desired := o.number("status.desiredNumberScheduled")
	switch updated, available := o.number("status.updatedNumberScheduled"), o.number("status.numberAvailable"); {
	case !o.observed():
		return unobserved
	case o.text("spec.updateStrategy.type") == "OnDelete":
		return healthy
	case updated < desired:
		return Progressing.because("%d of %d pods are updated", updated, desired)
	case available < desired:
		return Progressing.because("%d of %d updated pods are available", available, desired)
	}
	return healthy
}

func replicaSet(o fields) verdict {
	switch failure, available := o.condition("ReplicaFailure"), o.number("status.availableReplicas"); {
	case !o.observed():
		return unobserved
	case failure.is("True"):
		return failure.as(Degraded)
	case available < o.desiredReplicas():
		return Progressing.because("%d of %d pods are available", available, o.desiredReplicas())
	}
	return healthy
}

func job(o fields) verdict {
	switch failed, complete, suspended := o.condition("Failed"), o.condition("Complete"), o.condition("Suspended"); {
	case failed.is("True"):
		return failed.as(Degraded)
	case complete.is("True"):
		return complete.as(Healthy)
	case suspended.is("True"):
		return suspended.as(Suspended)
	}
	return Progressing.because("The Job is running")
}

// cronJob is Degraded only when a schedule that used to work has failed its last run.
func cronJob(o fields) verdict {
	succeeded := o.text("status.lastSuccessfulTime")
	idle := !o.flag("spec.suspend") && len(o.list("status.active")) == 0
	if idle && succeeded != "" && succeeded < o.text("status.lastScheduleTime") {
		return Degraded.because("The last run did not succeed")
	}
	return healthy
}

func pod(o fields) verdict {
	// Other pods are run to completion, as hooks are: a failed pull may yet succeed, and being ready is not being done.
	annotations, _ := o.get("metadata.annotations").(map[string]any)
	hook := annotations["argocd.argoproj.io/hook"] != nil || annotations["helm.sh/hook"] != nil
	serves := o.text("spec.restartPolicy") == "Always" || (annotations["argocd.argoproj.io/ignore-restart-policy"] == "true" && !hook)
	crashed := false
	for _, container := range o.list("status.containerStatuses") {
		reason := container.text("state.waiting.reason")
		if serves && (strings.HasPrefix(reason, "Err") || strings.HasSuffix(reason, "Error") || strings.HasSuffix(reason, "BackOff")) {
			return Degraded.because("%s: %s", reason, container.text("state.waiting.message"))
		}
		crashed = crashed || container.has("lastState.terminated")
	}
	switch phase := o.text("status.phase"); {
	case phase == "Failed":
		return podFailure(o)
	case phase == "Succeeded", phase == "Running" && serves && o.condition("Ready").is("True"):
		return withMessage(o, Healthy)
	case phase == "Running" && serves && crashed:
		return Degraded.because("A container has ended, and the pod is not ready")
	case phase == "Running", phase == "Pending":
		return withMessage(o, Progressing)
	}
	return withMessage(o, Unknown)
}

func podFailure(o fields) verdict {
	if o.text("status.message") == "" {
		for _, container := range append(o.list("status.initContainerStatuses"), o.list("status.containerStatuses")...) {
			if code := container.number("state.terminated.exitCode"); code != 0 {
				return Degraded.because("Container %s ended with code %d (%s)", container.text("name"), code, container.text("state.terminated.reason"))
			}
		}
	}
	return withMessage(o, Degraded)
}

func withMessage(o fields, status Status) verdict {
	return verdict{Status: status, Message: o.text("status.message")}
}
