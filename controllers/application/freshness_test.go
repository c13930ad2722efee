package application

import (
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/gitops/settings"
)

func TestAHardRefreshIsDueAtEachIntervalUntilItIsMade(t *testing.T) {
	m, start, app, s := &memory{}, time.Now().Add(-time.Hour), &v1alpha1.Application{}, &settings.Settings{HardInterval: time.Minute}
	for _, c := range []struct {
		second, next int
		hard, made   bool
	}{{0, 60, false, true}, {59, 60, false, true}, {60, 120, true, false}, {61, 120, true, true}, {62, 120, false, true}, {130, 190, true, true}} {
		now := start.Add(time.Duration(c.second) * time.Second)
		d := m.demand(app, s, now)
		if d.hard != c.hard || d.nextPoll.Sub(start) != time.Duration(c.next)*time.Second || (d.hard && now.Sub(d.since) > s.HardInterval/2) {
			t.Errorf("at %d s: %+v", c.second, d)
		}
		if c.made {
			m.served(now)
		}
	}
}
