package fleet_test

import (
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// No autoscaler runs here, so the number is Helm's alone, as it is until an autoscaler first changes it.
func TestTurningTheAutoscalerOnShrinksNothing(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	for _, values := range []string{"replicas=6", "autoscaling.enabled=true", "autoscaling.enabled=true,log.level=debug"} {
		bed.Helm(t, "upgrade", "--install", "f", "../../charts/flotilla", "-n", ns,
			"--set", "crds.install=false,rbac.create=false,fullnameOverride=f,"+values).OK(t)
		testbed.Equal(t, "replicas after "+values, bed.Kubectl(t, "get", "-n", ns, "statefulset/f", "-o", "jsonpath={.spec.replicas}").OK(t), 6)
	}
}
