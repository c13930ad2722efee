package decide

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

// blueGreen takes a release from its preview to the active Service.
type blueGreen struct {
	*release
	services *services
	analyses *analyses
}

// advance previews the current revision, switches the active Service once that is approved, and then promotes it.
func (b blueGreen) advance() {
	strategy := b.spec.Strategy.BlueGreen
	b.status.Canary = v1alpha1.CanaryStatus{}
	b.pauses.remove(v1alpha1.PauseReasonCanaryPauseStep)
	if !b.held() {
		b.services.point(strategy.PreviewService, b.current)
	}
	if b.selected.selects(strategy.ActiveService, b.current) && b.switchedByAnother() {
		b.status.BlueGreen.ScaleUpPreviewCheckPoint = true
	}
	if !b.status.Abort && (b.fault == nil || b.promoted()) {
		b.cutOver(strategy)
	}
	b.switchBack(strategy.ActiveService)

	b.stable.keep(b.replicas)
	switch active := b.sets.find(b.selected[strategy.ActiveService]); {
	case active == nil:
	case b.losesTraffic(active):
		makeRoom(b.release, active)
	default:
		active.keep(b.replicas)
	}
	switch {
	case b.selected.selects(strategy.ActiveService, b.current):
	case b.status.Abort:
		scaleDownAborted(b.release, strategy.AbortScaleDownDelaySeconds)
	default:
		b.current.keep(b.previewPods(strategy))
	}
	scaleDownOld(b.release, unusedReplicaSets(b.release, strategy.ActiveService, strategy.PreviewService),
		seconds(strategy.ScaleDownDelaySeconds, defaultScaleDownDelay), strategy.ScaleDownDelayRevisionLimit)
	b.status.BlueGreen.ActiveSelector = b.selected[strategy.ActiveService]
	b.status.BlueGreen.PreviewSelector = b.selected[strategy.PreviewService]
}

// switchedByAnother reports a release that Argo Rollouts or format 1 has approved, where the switch may be the only record of that.
func (b blueGreen) switchedByAnother() bool {
	return !b.promoted() && !b.status.Abort && b.stored.BlueGreen.ActiveSelector == b.current.hash &&
		b.current.observed != nil && b.current.observed.Annotations[rolloutspec.AnnotationWrittenTemplate] == ""
}

// switchBack takes the active Service from a revision that is aborted, superseded or not approved.
func (b blueGreen) switchBack(service string) {
	switch active := b.sets.find(b.selected[service]); {
	case active == nil:
		b.services.pointIfServing(service, b.stable)
	case active == b.current && !b.status.Abort && b.approved():
	case active != b.current && b.spec.Paused && !b.losesTraffic(active):
	case b.stableTakesAll() || b.stable.serving() > active.serving():
		b.services.point(service, b.stable)
	}
}

func (b blueGreen) cutOver(strategy *v1alpha1.BlueGreenStrategy) {
	if !b.approved() && !b.approve(strategy) {
		return
	}
	b.pauses.remove(v1alpha1.PauseReasonBlueGreenPause)
	if !b.held() && b.current.has(b.replicas) {
		b.services.point(strategy.ActiveService, b.current)
	}
	if b.promoted() || !b.selected.selects(strategy.ActiveService, b.current) {
		return
	}
	if (b.status.PromoteFull || b.analyses.run(b.analyses.postRecord(), strategy.PostPromotionAnalysis)) && !b.held() {
		b.promote("Completed blue-green update")
	}
}

func (b blueGreen) approved() bool {
	return b.promoted() || b.status.PromoteFull || b.status.BlueGreen.ScaleUpPreviewCheckPoint
}

// approve takes the preview through its analysis and its pause. Once either has begun, a pod that comes and goes does
// not undo it.
func (b blueGreen) approve(strategy *v1alpha1.BlueGreenStrategy) bool {
	begun := b.status.BlueGreen.PrePromotionAnalysisRunStatus != nil || b.status.ControllerPause || b.pauses.resumed
	if !begun && !b.current.has(b.previewPods(strategy)) {
		return false
	}
	if !b.analyses.run(b.analyses.preRecord(), strategy.PrePromotionAnalysis) || b.held() ||
		!b.pauses.waited(v1alpha1.PauseReasonBlueGreenPause, promotionDelay(strategy)) {
		return false
	}
	b.status.BlueGreen.ScaleUpPreviewCheckPoint = true
	return true
}

// promotionDelay is nil if only a person can promote.
func promotionDelay(strategy *v1alpha1.BlueGreenStrategy) *time.Duration {
	if !ptr.Deref(strategy.AutoPromotionEnabled, true) {
		return nil
	}
	return ptr.To(seconds(&strategy.AutoPromotionSeconds, 0))
}

func (b blueGreen) previewPods(strategy *v1alpha1.BlueGreenStrategy) int32 {
	if b.approved() {
		return b.replicas
	}
	return ptr.Deref(strategy.PreviewReplicaCount, b.replicas)
}
