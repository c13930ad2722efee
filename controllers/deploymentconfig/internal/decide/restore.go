package decide

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// restoreWait is how long a restored config waits for its versions. A copy of the config alone must start in the end.
const restoreWait = 10 * time.Minute

// deployed is the value of dcv1.AnnotationDeployed, a stored format. A backup keeps it, while it loses the status and the UID.
type deployed struct {
	UID     types.UID `json:"uid"`
	Version int64     `json:"version"`
	// Fallback is the last good version before that one.
	Fallback int64 `json:"fallback,omitempty"`
	// Request tells a request that is in the backup from one that is made to end the wait.
	Request string `json:"request,omitempty"`
}

// restore lets a config outlast a backup.
type restore struct{ *decision }

// awaited reports a config that has come back before its versions. To go on would run their hooks again.
func (r restore) awaited() bool {
	var before deployed
	if json.Unmarshal([]byte(r.dc.Annotations[dcv1.AnnotationDeployed]), &before) != nil || before.UID == r.dc.UID {
		return false
	}
	if request := r.dc.OpenRequest(); request != "" && request != before.Request {
		return false
	}
	if r.restored(before) || slices.ContainsFunc(r.versions, r.madeHere) {
		return false
	}
	until := r.dc.CreationTimestamp.Add(restoreWait)
	if r.Reached(until, r.now) {
		return false
	}
	r.restoring = fmt.Sprintf("this config had reached version %d, and waits until %s for its replication controllers to be restored; "+
		"`flotilla dc latest` starts a new version at once", before.Version, until.UTC().Format(time.RFC3339))
	return true
}

// restored reports whether the latest version is back, and the last good one. They come in the order of their names.
func (r restore) restored(before deployed) bool {
	if latest := r.latest(); latest == nil || deployconfig.Version(latest) < before.Version {
		return false
	}
	active := r.active()
	return before.Fallback == 0 || active != nil && deployconfig.Version(active) >= before.Fallback
}

func (r restore) madeHere(rc *corev1.ReplicationController) bool {
	snapshot, err := deployconfig.Snapshot(rc)
	return err == nil && snapshot.UID == r.dc.UID
}

// annotate keeps the annotation up to date.
func (r restore) annotate() {
	status := r.dc.Status
	if status.LatestVersion == 0 {
		return
	}
	now := deployed{UID: r.dc.UID, Version: status.LatestVersion, Request: r.dc.Annotations[dcv1.AnnotationDeploy]}
	for _, rc := range r.versions {
		if deployconfig.Version(rc) < now.Version && deployconfig.Phase(rc) == openshift.DeploymentStatusComplete {
			now.Fallback = deployconfig.Version(rc)
		}
	}
	if text, _ := json.Marshal(now); string(text) != r.dc.Annotations[dcv1.AnnotationDeployed] { // plain fields
		r.Add(plan.Action{
			Change: plan.Annotate{dcv1.AnnotationDeployed: string(text)}, Reason: "a backup must show which versions the config has reached",
			BeforeStatus: true, OnFailure: plan.Proceed,
		})
	}
}
