package application_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// logged returns the lines of all replicas that are about the Application.
func (a app) logged() (lines []string) {
	for _, replica := range bed.Fleet.All() {
		for line := range strings.Lines(replica.Log()) {
			if strings.Contains(line, `"`+a.Key().String()+`"`) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func (a app) waitLogged(parts ...string) {
	a.Helper()
	a.waitFor("a line with "+strings.Join(parts, ", "), func() bool {
		return slices.ContainsFunc(a.logged(), func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		})
	})
}

func TestEveryActionIsLoggedWithItsReasonAndNoSecret(t *testing.T) {
	a := newApp(t)
	secret := manifest("v1 Secret", "s", "stringData: {password: hunter2}")
	a.WaitSynced(a.start(secret+configMap("old", "1"), automated, noRetry, cascading))
	a.waitLogged("start an automated sync", "has had no full sync")
	a.waitLogged("apply Secret "+a.Namespace+"/s", "it is missing", "done")
	a.waitLogged("end the operation as Succeeded")

	a.push(secret + manifest("v1 Secret", "t", "type: kubernetes.io/dockercfg\nstringData: {.dockercfg: hunter2}"))
	a.WaitOperation(v1alpha1.OperationFailed, "withheld")
	a.waitLogged("prune ConfigMap "+a.Namespace+"/old", "it has left the sources", "done")
	a.waitLogged("apply Secret "+a.Namespace+"/t", "failed", "withheld")
	a.waitLogged("waiting", "SyncError")

	a.remove()
	a.waitRemoved()
	a.waitLogged("delete Secret "+a.Namespace+"/s", "its Application is being deleted")
	a.waitLogged("remove finalizer "+v1alpha1.FinalizerResources, "has gone")
	all := strings.Join(a.logged(), "")
	if strings.Contains(all, "hunter2") || strings.Contains(all, "aHVudGVyMg") {
		t.Errorf("the Secret shows in\n%s", all)
	}
}
