package decide

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// blueGreen previews the current revision, switches the active Service once that is approved, and then promotes it.
func (p *pass) blueGreen() {
	strategy := p.spec.Strategy.BlueGreen
	p.Status.Canary = v1alpha1.CanaryStatus{}
	p.unpause(v1alpha1.PauseReasonCanaryPauseStep)
	if !p.held() {
		p.point(strategy.PreviewService, p.current)
	}
	if !p.Status.Abort {
		p.cutOver(strategy)
	}
	// A Service that has lost its selector is no reason to let an unapproved revision in.
	if !p.promoted() && (p.Status.Abort || p.find(p.selected[strategy.ActiveService]) == nil) {
		p.pointIfServing(strategy.ActiveService, p.stable)
	}

	p.stable.keep(p.replicas)
	switch {
	case !p.Status.Abort:
		p.current.keep(p.previewPods(strategy))
	case !p.selects(strategy.ActiveService, p.current):
		p.retireAborted(strategy.AbortScaleDownDelaySeconds)
	}
	if active := p.find(p.selected[strategy.ActiveService]); active != nil {
		active.keep(p.replicas)
	}
	p.retireOld(p.unused(strategy.ActiveService, strategy.PreviewService),
		seconds(strategy.ScaleDownDelaySeconds, defaultScaleDownDelay), strategy.ScaleDownDelayRevisionLimit)
	p.Status.BlueGreen.ActiveSelector = p.selected[strategy.ActiveService]
	p.Status.BlueGreen.PreviewSelector = p.selected[strategy.PreviewService]
}

func (p *pass) cutOver(strategy *v1alpha1.BlueGreenStrategy) {
	if !p.approved(strategy) && !p.approve(strategy) {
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

func (p *pass) approved(strategy *v1alpha1.BlueGreenStrategy) bool {
	return p.promoted() || p.Status.PromoteFull || p.Status.BlueGreen.ScaleUpPreviewCheckPoint || p.selects(strategy.ActiveService, p.current)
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
	if p.approved(strategy) {
		return p.replicas
	}
	return ptr.Deref(strategy.PreviewReplicaCount, p.replicas)
}
