package decide

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

// blueGreen previews the current revision, switches the active Service once that is approved, and then promotes it.
func (p *pass) blueGreen() {
	strategy := p.spec.Strategy.BlueGreen
	p.Status.Canary = v1alpha1.CanaryStatus{}
	p.unpause(v1alpha1.PauseReasonCanaryPauseStep)
	if !p.held() {
		p.point(strategy.PreviewService, p.current)
	}
	if p.selects(strategy.ActiveService, p.current) && p.switchedByAnother() {
		p.Status.BlueGreen.ScaleUpPreviewCheckPoint = true
	}
	if !p.Status.Abort && (p.Fault == nil || p.promoted()) {
		p.cutOver(strategy)
	}
	p.switchBack(strategy.ActiveService)

	p.stable.keep(p.replicas)
	switch active := p.find(p.selected[strategy.ActiveService]); {
	case active == nil:
	case p.givenUp(active):
		p.makeRoom(active)
	default:
		active.keep(p.replicas)
	}
	switch {
	case p.selects(strategy.ActiveService, p.current):
	case p.Status.Abort:
		p.retireAborted(strategy.AbortScaleDownDelaySeconds)
	default:
		p.current.keep(p.previewPods(strategy))
	}
	p.retireOld(p.unused(strategy.ActiveService, strategy.PreviewService),
		seconds(strategy.ScaleDownDelaySeconds, defaultScaleDownDelay), strategy.ScaleDownDelayRevisionLimit)
	p.Status.BlueGreen.ActiveSelector = p.selected[strategy.ActiveService]
	p.Status.BlueGreen.PreviewSelector = p.selected[strategy.PreviewService]
}

// switchedByAnother reports a release that Argo Rollouts or format 1 has approved, where the switch may be the only record of that.
func (p *pass) switchedByAnother() bool {
	return !p.promoted() && !p.Status.Abort && p.was.BlueGreen.ActiveSelector == p.current.hash &&
		p.current.was != nil && p.current.was.Annotations[rolloutspec.AnnotationWrittenTemplate] == ""
}

// switchBack takes the active Service from a revision that is aborted, superseded or not approved.
func (p *pass) switchBack(service string) {
	switch active := p.find(p.selected[service]); {
	case active == nil:
		p.pointIfServing(service, p.stable)
	case active == p.current && !p.Status.Abort && p.approved():
	case active != p.current && p.spec.Paused && !p.givenUp(active):
	case p.stableTakesAll() || p.stable.serving() > active.serving():
		p.point(service, p.stable)
	}
}

func (p *pass) cutOver(strategy *v1alpha1.BlueGreenStrategy) {
	if !p.approved() && !p.approve(strategy) {
		return
	}
	p.unpause(v1alpha1.PauseReasonBlueGreenPause)
	if !p.held() && p.current.has(p.replicas) {
		p.point(strategy.ActiveService, p.current)
	}
	if p.promoted() || !p.selects(strategy.ActiveService, p.current) {
		return
	}
	if (p.Status.PromoteFull || p.analysed(p.postRecord(), strategy.PostPromotionAnalysis)) && !p.held() {
		p.promote("Completed blue-green update")
	}
}

func (p *pass) approved() bool {
	return p.promoted() || p.Status.PromoteFull || p.Status.BlueGreen.ScaleUpPreviewCheckPoint
}

// approve takes the preview through its analysis and its pause. Once either has begun, a pod that comes and goes does
// not undo it.
func (p *pass) approve(strategy *v1alpha1.BlueGreenStrategy) bool {
	begun := p.Status.BlueGreen.PrePromotionAnalysisRunStatus != nil || p.Status.ControllerPause || p.resumed
	if !begun && !p.current.has(p.previewPods(strategy)) {
		return false
	}
	if !p.analysed(p.preRecord(), strategy.PrePromotionAnalysis) || p.held() ||
		!p.waited(v1alpha1.PauseReasonBlueGreenPause, promotionDelay(strategy)) {
		return false
	}
	p.Status.BlueGreen.ScaleUpPreviewCheckPoint = true
	return true
}

// promotionDelay is nil if only a person can promote.
func promotionDelay(strategy *v1alpha1.BlueGreenStrategy) *time.Duration {
	if !ptr.Deref(strategy.AutoPromotionEnabled, true) {
		return nil
	}
	return ptr.To(seconds(&strategy.AutoPromotionSeconds, 0))
}

func (p *pass) previewPods(strategy *v1alpha1.BlueGreenStrategy) int32 {
	if p.approved() {
		return p.replicas
	}
	return ptr.Deref(strategy.PreviewReplicaCount, p.replicas)
}
