package checker

import (
	"slices"
	"strings"
	"time"
)

// doubtLasts is how long after an unanswered write the log may show less progress than there was.
const doubtLasts = 30 * time.Second

// A history replays the changes to one root and its children.
type history struct {
	report *Report
	// doubts holds the times of unanswered writes.
	doubts  []time.Time
	objects map[[2]string]*object
	// root is the latest version of a Rollout or a DeploymentConfig.
	root *object

	created   map[effect]string
	succeeded map[effect]bool
	releases  map[string]mention
	promoted  map[place]bool
}

// An effect is something that a release does once.
type effect struct {
	resource, role string
	release        mention
}

// A place is a step of a Rollout's revision.
type place struct {
	hash string
	step int
}

func placeOf(rollout *object) place {
	return place{rollout.Status.CurrentPodHash, rollout.Status.CurrentStepIndex}
}

func checkReleases(requests []*request, report *Report) {
	histories := map[string]*history{}
	for _, r := range requests {
		if histories[r.root] == nil {
			histories[r.root] = &history{
				report: report, objects: map[[2]string]*object{},
				created: map[effect]string{}, succeeded: map[effect]bool{}, releases: map[string]mention{}, promoted: map[place]bool{},
			}
		}
		if r.unanswered() {
			histories[r.root].doubts = append(histories[r.root].doubts, r.received)
		}
	}
	for _, r := range changes(requests) {
		if r.root != "" {
			histories[r.root].apply(r)
		}
	}
}

// judge is for rules that need the whole past.
func (h *history) judge(rule Rule, holds bool, r *request, format string, args ...any) {
	if !holds && slices.ContainsFunc(h.doubts, func(at time.Time) bool { return at.Before(r.received) && r.received.Sub(at) < doubtLasts }) {
		h.report.Waived++
		return
	}
	h.report.judge(rule, holds, r, format, args...)
}

func (h *history) apply(r *request) {
	key := [2]string{r.resource, r.name}
	r.result = r.result.over(h.objects[key])
	before, after, serving := h.objects[key], r.result, h.serving("")
	if r.verb == "delete" {
		delete(h.objects, key)
	} else {
		h.objects[key] = after
		h.note(r)
	}
	if !r.byFleet {
		return
	}
	if now := h.serving(""); now < serving && h.root != nil {
		strategy := h.root.Spec.Strategy
		least := h.root.Spec.Replicas - strategy.Canary.MaxUnavailable - strategy.RollingParams.MaxUnavailable
		if h.root.Status.Abort && strategy.Canary.MaxUnavailable > 0 {
			// Without a router, an abort takes the traffic off by removing pods, as soon as half are left.
			least = min(least, (h.root.Spec.Replicas+1)/2)
		}
		h.judge(Available, now >= least, r, "%d pods are left, and %d must be", now, least)
	}
	if r.verb == "delete" {
		return
	}
	h.checkPrerequisites(r)
	switch {
	case before == nil:
	case r.resource == "rollouts":
		h.checkSteps(r, before)
		h.checkRolloutCommands(r, before)
	case before.Operation != "" && after.Operation != before.Operation:
		h.judge(NoCommandLost, after.Status.OperationState.Operation == before.Operation, r, "the sync of %s is gone without a record", before.Operation)
	}
}

// note remembers what a version shows, whoever wrote it.
func (h *history) note(r *request) {
	o := r.result
	switch r.resource {
	case "rollouts", "deploymentconfigs":
		if h.root = o; !r.byFleet && o.Status.ControllerPause && len(o.Status.PauseConditions) == 0 {
			h.promoted[placeOf(o)] = true
		}
	case "pods", "jobs", "replicasets", "replicationcontrollers", "analysisruns", "experiments":
		e := effect{r.resource, o.role(), o.release}
		if e.release == "" {
			return
		}
		if earlier := h.created[e]; earlier != o.Metadata.UID {
			h.report.judge(Once, earlier == "", r, "%s has had one before", e.release)
			h.created[e] = o.Metadata.UID
		}
		h.succeeded[e] = h.succeeded[e] || o.succeeded()
		if r.resource == "replicasets" && e.role == "" {
			h.releases[o.Metadata.Labels[hashLabel]] = e.release
		}
	}
}

// serving counts the root's available pods, or with a hash those of one revision.
func (h *history) serving(hash string) (pods int) {
	for key, o := range h.objects {
		if strings.HasPrefix(key[0], "replica") && o.role() == "" && (hash == "" || o.Metadata.Labels[hashLabel] == hash) {
			pods += o.serving()
		}
	}
	return pods
}

// checkPrerequisites knows the load: an analysis is a Job, a DeploymentConfig has a pre and a post hook,
// and a ConfigMap follows a PreSync Job or a synthesis.
func (h *history) checkPrerequisites(r *request) {
	o := r.result
	needs := func(resource, role string) {
		h.judge(NoStepSkipped, h.succeeded[effect{resource, role, o.release}], r, "%s has had no success among its %s %s", o.release, role, resource)
	}
	switch {
	case o.release == "":
	case r.resource == "analysisruns" && o.succeeded():
		needs("jobs", "")
	case r.resource == "replicationcontrollers" && o.Metadata.Annotations["openshift.io/deployment.phase"] == "Complete":
		needs("pods", "post")
	case r.resource == "replicationcontrollers" && o.Spec.Replicas > 0:
		needs("pods", "pre")
	case r.resource == "configmaps" && h.created[effect{"pods", "", o.release}] == "":
		needs("jobs", "")
	}
}

func (h *history) checkSteps(r *request, before *object) {
	after := r.result
	hash, steps := after.Status.CurrentPodHash, after.Spec.Strategy.Canary.Steps
	if before.Status.StableRS == "" || before.Status.StableRS == hash || h.releases[hash] == "" {
		return
	}
	if len(steps) == 0 {
		steps = []step{{Pause: &struct{}{}}} // A blue-green Rollout of the load waits for a promotion.
	}
	from, to := 0, min(after.Status.CurrentStepIndex, len(steps))
	if before.Status.CurrentPodHash == hash {
		from = before.Status.CurrentStepIndex
	}
	if after.Status.StableRS == hash {
		to = len(steps)
	}
	for i := from; i < to; i++ {
		var done bool
		switch step := steps[i]; {
		case step.Pause != nil:
			done = h.promoted[place{hash, i}]
		case step.Analysis != nil:
			done = h.succeeded[effect{"analysisruns", "", h.releases[hash]}]
		case step.Experiment != nil:
			done = h.succeeded[effect{"experiments", "", h.releases[hash]}]
		case step.SetWeight != nil:
			done = h.serving(hash) >= *step.SetWeight*after.Spec.Replicas/100
		}
		h.judge(NoStepSkipped, done, r, "step %d of %s was not done", i, h.releases[hash])
	}
}

func (h *history) checkRolloutCommands(r *request, before *object) {
	after := r.result
	if before.Status.Abort && before.Status.CurrentPodHash == after.Status.CurrentPodHash {
		h.judge(NoCommandLost, after.Status.Abort && after.Status.StableRS == before.Status.StableRS, r, "the abort was undone")
	}
	if h.promoted[placeOf(before)] {
		h.judge(NoCommandLost, placeOf(after) != placeOf(before) || len(after.Status.PauseConditions) == 0, r, "the promotion was undone")
	}
}
