package deploymentconfig

import (
	openshift "github.com/openshift/api/apps/v1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/metrics"
)

func countConfigs(each func(func(*dcv1.DeploymentConfig))) prometheus.Collector {
	return metrics.CountByStatus(metrics.DeploymentConfigs, func(count func(string)) {
		each(func(dc *dcv1.DeploymentConfig) { count(state(dc)) })
	})
}

func state(dc *dcv1.DeploymentConfig) string {
	switch progress := dc.Status.Condition(openshift.DeploymentProgressing); {
	case dc.Status.Condition(dcv1.ConditionInvalidSpec) != nil:
		return "Invalid"
	case progress == nil:
		return "Waiting"
	case progress.Reason == string(openshift.NewReplicationControllerAvailableReason):
		return "Complete"
	case progress.Reason == string(openshift.RolloutCancelledReason):
		return "Cancelled"
	case progress.Status == corev1.ConditionFalse:
		return "Failed"
	}
	return "Running"
}
