package decide

// A backup leaves out the status. What must outlive it is also kept in annotations: on the ReplicaSets, in case the
// Rollout is made anew from Git, and on the Rollout, in case it is restored before them or alone.

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

const (
	// annotationPromotion numbers the ReplicaSets that have been stable. The highest is the one that is.
	annotationPromotion = "flotilla.dev/promotion"
	// annotationAborted marks a ReplicaSet whose last release was aborted.
	annotationAborted = "flotilla.dev/aborted"
	// annotationRelease holds a releaseRecord while a Rollout's template is not the stable one.
	annotationRelease = "flotilla.dev/release"

	// maxRecord keeps an annotation well within the 256 KiB that all of an object's share.
	maxRecord = 64 << 10
)

type releaseRecord struct {
	Stable      string `json:"stable"`
	Current     string `json:"current"`
	Fingerprint string `json:"fingerprint"`
	Aborted     bool   `json:"aborted,omitempty"`
}

// markReplicaSets records on the ReplicaSets what the status says of them.
func markReplicaSets(r *release) {
	if r.status.Abort {
		r.current.Annotations[annotationAborted] = "true"
	} else {
		delete(r.current.Annotations, annotationAborted)
		delete(r.current.Annotations, annotationMadeRoom)
	}
	var highest int64
	for _, s := range r.sets {
		if s.hash == r.stored.StableRS && s.promotion() == 0 && s != r.stable {
			s.Annotations[annotationPromotion] = "1" // replaced in the very decision that first saw it
		}
		if s == r.stable {
			continue
		}
		if s.aborted() {
			delete(s.Annotations, annotationPromotion)
		}
		highest = max(highest, s.promotion())
	}
	if r.stable != nil && r.stable.promotion() <= highest {
		r.stable.Annotations[annotationPromotion] = strconv.FormatInt(highest+1, 10)
	}
}

// annotateRollout records the current revision, and the routes and Services that the Rollout holds.
func annotateRollout(r *release, routes, services string, workload *rolloutspec.Workload) {
	r.status.WorkloadObservedGeneration = ""
	if workload != nil {
		r.status.WorkloadObservedGeneration = strconv.FormatInt(workload.Generation, 10)
	}
	r.plan.annotate(r.rollout, map[string]string{
		v1alpha1.AnnotationRevision:           r.current.Annotations[v1alpha1.AnnotationRevision],
		v1alpha1.AnnotationWorkloadGeneration: r.status.WorkloadObservedGeneration,
		traffic.AnnotationRoutes:              routes,
		AnnotationServices:                    services,
	}, "the Rollout's revision, or what it names, has changed")
}

// recordRelease keeps the release, and the strategy while it is valid, in annotations of the Rollout.
func recordRelease(r *release) {
	want := map[string]string{annotationRelease: ""}
	if !r.promoted() {
		want[annotationRelease] = record(releaseRecord{r.status.StableRS, r.current.hash, r.current.Annotations[revision.AnnotationFingerprint], r.status.Abort})
	}
	if r.valid() {
		want[rolloutspec.AnnotationLastValidStrategy] = record(&r.spec.Strategy)
	}
	r.plan.annotate(r.rollout, want, "the release or the strategy has changed, and must outlive a lost status")
}

// record is empty for a value that is too large to keep.
func record(value any) string {
	if data, _ := json.Marshal(value); len(data) <= maxRecord { // API types always encode
		return string(data)
	}
	return ""
}

// restoreStatus works out a lost status. A release that was under way starts again from its first step.
func restoreStatus(r *release, hashes revision.Hashes) {
	if r.stored.StableRS != "" {
		return
	}
	var last releaseRecord
	if json.Unmarshal([]byte(r.rollout.Annotations[annotationRelease]), &last) != nil || last.Stable == "" {
		if len(r.sets) == 0 || len(r.sets) == 1 && r.current != nil && !r.current.aborted() && r.fault == nil {
			return // a first deploy, or as good as one
		}
		newest := slices.MaxFunc(r.sets, func(a, b *replicaSet) int { return cmp.Compare(a.revision(), b.revision()) })
		last = releaseRecord{Stable: likelyStable(r, newest), Current: newest.hash}
	} else if last.Fingerprint == hashes.Fingerprint && r.sets.find(last.Current) == nil {
		last.Current = hashes.Label // its ReplicaSet may have been named by another hash
	}

	was := r.stored.DeepCopy()
	was.StableRS, was.CurrentPodHash = last.Stable, last.Current
	if current := r.sets.find(last.Current); last.Stable != last.Current && (last.Aborted || current != nil && current.aborted()) {
		was.Abort, r.abortCause = true, "it was aborted before its status was lost"
	}
	if canary := r.spec.Strategy.Canary; canary != nil {
		was.CurrentStepHash = revision.StepHash(canary.Steps)
		if len(canary.Steps) > 0 {
			was.CurrentStepIndex = new(int32)
		}
		if canary.PingPong != nil {
			was.Canary.StablePingPong = pingPongSelecting(r, last.Stable)
		}
	}
	r.stored = was
}

// likelyStable goes by the marks. Where an earlier controller left none, it goes by the Services, and then by the pods.
func likelyStable(r *release, newest *replicaSet) string {
	if s := slices.MaxFunc(r.sets, func(a, b *replicaSet) int { return cmp.Compare(a.promotion(), b.promotion()) }); s.promotion() > 0 {
		return s.hash
	}
	var service string
	if strategy := r.spec.Strategy; strategy.Canary != nil {
		service = strategy.Canary.StableService
	} else {
		service = strategy.BlueGreen.ActiveService
	}
	if s := r.sets.find(r.selected[service]); s != nil && !s.aborted() {
		return s.hash
	}
	for _, s := range r.sets {
		if _, leaving := s.deadline(); s.size() > 0 && !leaving && !s.aborted() {
			return s.hash
		}
	}
	if newest.aborted() {
		return "unknown"
	}
	return newest.hash
}
