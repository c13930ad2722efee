package decide

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

func TestAHardRefreshIsDueAtEachIntervalUntilItIsMade(t *testing.T) {
	m, start, app, s := &Freshness{}, time.Now().Add(-time.Hour), &v1alpha1.Application{}, &settings.Settings{HardInterval: time.Minute}
	for _, c := range []struct {
		second, next int
		hard, made   bool
	}{{0, 60, false, true}, {59, 60, false, true}, {60, 120, true, false}, {61, 120, true, true}, {62, 120, false, true}, {130, 190, true, true}} {
		now := start.Add(time.Duration(c.second) * time.Second)
		d := m.Demand(app, s, now)
		if d.Hard != c.hard || d.NextPoll.Sub(start) != time.Duration(c.next)*time.Second || (d.Hard && now.Sub(d.Since) > s.HardInterval/2) {
			t.Errorf("at %d s: %+v", c.second, d)
		}
		if c.made {
			m.Served()
		}
	}
}

// A user commits, and then creates the Application. Its creation time is stored without the fraction of the second.
func TestANewApplicationTakesNoLookupFromBeforeItsCreation(t *testing.T) {
	created := time.Now().Add(-time.Hour).Truncate(time.Second).Add(900 * time.Millisecond)
	app := &v1alpha1.Application{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created).Rfc3339Copy()}}
	if d := (&Freshness{}).Demand(app, &settings.Settings{Interval: 3 * time.Minute}, created.Add(time.Millisecond)); d.Since.Before(created) {
		t.Errorf("a lookup from %s before it will do", created.Sub(d.Since))
	}
}
