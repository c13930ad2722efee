package notifications

import (
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// The configuration here is the team's own, as the fleet's namespace has none.
func TestMessagesOutlastAnOutageAndAHandover(t *testing.T) {
	a := newTeam(t, "--rollouts-namespace=default", "--self-service-notification-namespaces=NS")
	a.configure()
	a.down.Store(true)
	const steps = `{setWeight: 25}, {pause: {}}`
	subscriptions := []string{"on-rollout-paused.pager", "on-rollout-aborted.pager"}
	a.release("1", steps, "Healthy", subscriptions...)
	a.release("2", steps, "Paused", subscriptions...)
	a.events("on-rollout-paused was not sent to pager; it will be tried again")
	bed.Kubectl(t, "patch", "rollout", "web", "-n", a.ns, "--subresource=status", "--type=merge", "-p", `{"status": {"abort": true}}`).OK(t)
	a.release("2", steps, "Degraded", subscriptions...)
	a.release("3", "", "Healthy", subscriptions...)
	a.expect("quick", "completed web:1; completed web:3")

	status, err := a.fleet.Status(t.Context())
	testbed.Must(t, err)
	owner := a.fleet.Replica(testbed.OwnerOf(status, a.ns, "web"))
	owner.Kill()
	a.down.Store(false)
	a.expect("pager", "paused web:2; aborted")
}
