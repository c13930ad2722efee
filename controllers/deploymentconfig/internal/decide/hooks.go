package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// retagDelay spaces the tries of a tagImages hook under the Retry policy.
const retagDelay = 5 * time.Second

// hooks holds the steps of a rollout that run a pod or move tags.
type hooks struct{ *rollout }

// step returns the step of the named hook, if the config has one and it did not run before a move.
func (h hooks) step(name string) []step {
	hook := deployconfig.Hooks(h.config.Spec.Strategy)[name]
	if hook == nil || h.rc.Annotations[deployconfig.AnnotationHooksRan] != "" {
		return nil
	}
	return []step{{name, func() (done bool, err error) {
		if hook.ExecNewPod != nil {
			done, err = h.runPod(h.hookPod(name, hook))
		} else {
			done, err = h.retag(hook)
		}
		switch {
		case err == nil:
			return done, nil
		case hook.FailurePolicy == openshift.LifecycleHookFailurePolicyIgnore:
			h.warn("HookIgnored", "The %s hook of %q failed, and is ignored: %v", name, h.rc.Name, err)
			return true, nil
		}
		return false, fmt.Errorf("the %s hook failed: %w", name, err)
	}}}
}

// deploy leaves the whole rollout to the user's own pod.
func (h hooks) deploy() (bool, error) {
	pod := h.deployerPod()
	h.rc.Annotations[openshift.DeploymentPodAnnotation] = pod.Name
	return h.runPod(pod)
}

// runPod sees to it that this attempt runs the pod once.
func (h hooks) runPod(want *corev1.Pod) (bool, error) {
	i := slices.IndexFunc(h.Pods, func(pod *corev1.Pod) bool { return pod.Name == want.Name })
	switch {
	case i >= 0 && h.Pods[i].Annotations[plan.AttemptAnnotation] == want.Annotations[plan.AttemptAnnotation]:
		h.Acted = true
		return outcome(h.Pods[i])
	case h.Acted:
		return false, fmt.Errorf("pod %q was deleted before it ended", want.Name) // it may have done its work, so it is not run again
	case apierrors.IsInvalid(h.LaunchError):
		return false, h.LaunchError
	case h.LaunchError != nil:
		h.blocked = h.LaunchError.Error()
	case i < 0 && h.recorded && h.now.Before(h.deadline()): // one of another attempt is on its way out
		h.doFirst(plan.Action{Change: plan.Create{Object: want, MustBeNew: true}, Reason: fmt.Sprintf("the rollout of %s has reached step %q", h.rc.Name, h.Step)})
	}
	return false, nil
}

func outcome(pod *corev1.Pod) (done bool, err error) {
	if pod.Status.Phase != corev1.PodFailed {
		return pod.Status.Phase == corev1.PodSucceeded, nil
	}
	for _, container := range pod.Status.ContainerStatuses {
		if end := container.State.Terminated; end != nil && end.ExitCode != 0 && pod.Status.Reason == "" {
			return false, fmt.Errorf("pod %q exited with code %d", pod.Name, end.ExitCode)
		}
	}
	return false, fmt.Errorf("pod %q ended as %s", pod.Name, cmp.Or(pod.Status.Reason, "Failed"))
}

func (h hooks) retag(hook *openshift.LifecycleHook) (bool, error) {
	switch {
	case !h.recorded:
		return false, nil
	case !h.Retagged:
		var moves Retag
		for _, tag := range hook.TagImages {
			to, _ := deployconfig.Destination(tag, h.config.Namespace) // the config is valid
			moves = append(moves, Tagging{To: to, Image: deployconfig.Container(h.config.Spec.Template, tag.ContainerName).Image})
		}
		h.doFirst(plan.Action{Change: moves, Reason: fmt.Sprintf("the rollout of %s has reached its %s hook", h.rc.Name, h.Step)})
		return false, nil
	case h.RetagError != nil && hook.FailurePolicy == openshift.LifecycleHookFailurePolicyRetry:
		h.blocked = h.RetagError.Error()
		h.Within(retagDelay)
		return false, nil
	}
	return true, h.RetagError
}

// deletePods deletes the pods that must not run on. Those that ended by themselves stay, for their logs, as long as their version.
func (d *decision) deletePods() {
	for _, pod := range d.Pods {
		i := slices.IndexFunc(d.versions, func(rc *corev1.ReplicationController) bool {
			return attemptID(rc, progressOf(rc).Attempt) == pod.Annotations[plan.AttemptAnnotation]
		})
		if pod.DeletionTimestamp == nil && (i < 0 || !keeps(d.versions[i], pod)) {
			d.Add(plan.Action{Change: plan.Delete{Object: pod}, Reason: "the rollout that it belongs to is over", BeforeStatus: true, OnFailure: plan.Proceed})
		}
	}
}

func keeps(rc *corev1.ReplicationController, pod *corev1.Pod) bool {
	switch deployconfig.Phase(rc) {
	case openshift.DeploymentStatusRunning:
		return true
	case openshift.DeploymentStatusComplete:
		return !running(pod)
	case openshift.DeploymentStatusFailed:
		return !running(pod) && !deployconfig.Cancelled(rc)
	}
	return false
}

func running(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}
