package decide

// applyCommands takes up the commands that users leave in the status.
func applyCommands(r *release) {
	status := r.status
	acknowledged := status.AbortedAt != nil
	switch {
	case r.promoted():
		status.Abort, status.AbortedAt = false, nil
		r.moveTo(len(r.steps.all))
	case status.Abort && !acknowledged:
		r.abort(r.abortCause)
	case status.PromoteFull:
		if acknowledged {
			r.duration.start(false, false)
		}
		status.Abort, status.AbortedAt = false, nil
		r.steps.setIndex(len(r.steps.all))
		r.pauses.clear()
	case !status.Abort && acknowledged:
		status.AbortedAt = nil
		r.rewind()
		r.duration.start(false, false)
	case status.Abort:
		r.steps.setIndex(0)
		r.pauses.clear()
	case status.ControllerPause && len(status.PauseConditions) == 0 && !r.spec.Paused && r.fault == nil && r.stable != nil:
		// While the release cannot move, the promotion is left standing, to be taken up later.
		r.pauses.resumed, status.ControllerPause = true, false
	}
}
