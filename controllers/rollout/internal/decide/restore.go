package decide

// A backup leaves out the status. What must outlive it is also kept in annotations: on the ReplicaSets, in case the
// Rollout is made anew from Git, and on the Rollout, in case it is restored before them or alone.

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

const (
	// annotationPromotion numbers the ReplicaSets that have been stable. The highest is the one that is.
	annotationPromotion = "flotilla.dev/promotion"
	// annotationAborted marks a ReplicaSet whose last release was aborted.
	annotationAborted = "flotilla.dev/aborted"
	// annotationRelease holds a Rollout's release while its template is not the stable one.
	annotationRelease = "flotilla.dev/release"

	// maxRecord keeps an annotation well within the 256 KiB that all of an object's share.
	maxRecord = 64 << 10
)

type release struct {
	Stable      string `json:"stable"`
	Current     string `json:"current"`
	Fingerprint string `json:"fingerprint"`
	Aborted     bool   `json:"aborted,omitempty"`
}

func (s *set) promotion() int64 { return number(s.Annotations[annotationPromotion]) }

func (s *set) aborted() bool { return s.Annotations[annotationAborted] != "" }

// markSets records on the ReplicaSets what the status says of them.
func (p *pass) markSets() {
	if p.Status.Abort {
		p.current.Annotations[annotationAborted] = "true"
	} else {
		delete(p.current.Annotations, annotationAborted)
		delete(p.current.Annotations, annotationMadeRoom)
	}
	var highest int64
	for _, s := range p.sets {
		if s.hash == p.was.StableRS && s.promotion() == 0 && s != p.stable {
			s.Annotations[annotationPromotion] = "1" // replaced in the very pass that first saw it
		}
		if s == p.stable {
			continue
		}
		if s.aborted() {
			delete(s.Annotations, annotationPromotion)
		}
		highest = max(highest, s.promotion())
	}
	if p.stable != nil && p.stable.promotion() <= highest {
		p.stable.Annotations[annotationPromotion] = strconv.FormatInt(highest+1, 10)
	}
}

// recordRelease keeps the release, and the strategy while it is valid, in annotations of the Rollout.
func (p *pass) recordRelease() {
	want := map[string]string{annotationRelease: ""}
	if !p.promoted() {
		want[annotationRelease] = record(release{p.Status.StableRS, p.current.hash, p.current.Annotations[revision.AnnotationFingerprint], p.Status.Abort})
	}
	if p.valid() {
		want[rolloutspec.AnnotationLastValidStrategy] = record(&p.spec.Strategy)
	}
	maps.DeleteFunc(want, func(key, value string) bool { return p.Rollout.Annotations[key] == value })
	if len(want) == 0 {
		return
	}
	for _, step := range p.Steps {
		if planned, ok := step.Action.(Annotate); ok {
			maps.Copy(planned.Annotations, want) // saves a write
			return
		}
	}
	p.doQuietly(Annotate{Annotations: want})
}

// record is empty for a value that is too large to keep.
func record(value any) string {
	if data, _ := json.Marshal(value); len(data) <= maxRecord { // API types always encode
		return string(data)
	}
	return ""
}

// restoreStatus works out a lost status. A release that was under way starts again from its first step.
func (p *pass) restoreStatus() {
	if p.was.StableRS != "" {
		return
	}
	var last release
	if json.Unmarshal([]byte(p.Rollout.Annotations[annotationRelease]), &last) != nil || last.Stable == "" {
		if len(p.sets) == 0 || len(p.sets) == 1 && p.current != nil && !p.current.aborted() && p.Fault == nil {
			return // a first deploy, or as good as one
		}
		newest := slices.MaxFunc(p.sets, func(a, b *set) int { return cmp.Compare(a.revision(), b.revision()) })
		last = release{Stable: p.likelyStable(newest), Current: newest.hash}
	} else if last.Fingerprint == p.Hashes.Fingerprint && p.find(last.Current) == nil {
		last.Current = p.Hashes.Label // its ReplicaSet may have been named by another hash
	}

	was := p.was.DeepCopy()
	was.StableRS, was.CurrentPodHash = last.Stable, last.Current
	if current := p.find(last.Current); last.Stable != last.Current && (last.Aborted || current != nil && current.aborted()) {
		was.Abort, p.abortCause = true, "it was aborted before its status was lost"
	}
	if canary := p.spec.Strategy.Canary; canary != nil {
		was.CurrentStepHash = revision.StepHash(canary.Steps)
		if len(canary.Steps) > 0 {
			was.CurrentStepIndex = new(int32)
		}
		if canary.PingPong != nil {
			was.Canary.StablePingPong = p.pingPongSelecting(last.Stable)
		}
	}
	p.was = was
}

// likelyStable goes by the marks. Where an earlier controller left none, it goes by the Services, and then by the pods.
func (p *pass) likelyStable(newest *set) string {
	if s := slices.MaxFunc(p.sets, func(a, b *set) int { return cmp.Compare(a.promotion(), b.promotion()) }); s.promotion() > 0 {
		return s.hash
	}
	var service string
	if strategy := p.spec.Strategy; strategy.Canary != nil {
		service = strategy.Canary.StableService
	} else {
		service = strategy.BlueGreen.ActiveService
	}
	if s := p.find(p.selected[service]); s != nil && !s.aborted() {
		return s.hash
	}
	for _, s := range p.sets {
		if _, leaving := s.deadline(); s.size() > 0 && !leaving && !s.aborted() {
			return s.hash
		}
	}
	if newest.aborted() {
		return "unknown"
	}
	return newest.hash
}

func (p *pass) pingPongSelecting(hash string) v1alpha1.PingPongType {
	if pair := p.spec.Strategy.Canary.PingPong; p.selected[pair.PongService] == hash && p.selected[pair.PingService] != hash {
		return v1alpha1.PPPong
	}
	return v1alpha1.PPPing
}
