package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows name time zones, and the image has no zone files.

	"github.com/robfig/cron/v3"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// Windows are the sync windows that bear on one Application.
type Windows []window

type window struct {
	deny, manual, overrun bool
	starts                cron.Schedule
	length                time.Duration
	zone                  *time.Location
}

// Windows returns the sync windows that select app. A malformed one is an error, never an open door.
func (p *Project) Windows(app *v1alpha1.Application, cluster Cluster) (Windows, error) {
	var windows Windows
	for i, spec := range p.spec.SyncWindows {
		if !selects(spec, app, cluster) {
			continue
		}
		w, err := parseWindow(spec)
		if err != nil {
			return nil, fmt.Errorf("project %q: syncWindows[%d]: %w", p.name, i, err)
		}
		windows = append(windows, w)
	}
	return windows, nil
}

func selects(w v1alpha1.SyncWindow, app *v1alpha1.Application, cluster Cluster) bool {
	var verdicts []bool
	if len(w.Applications) > 0 {
		verdicts = append(verdicts, argocd.MatchAnyGlob(w.Applications, app.Name))
	}
	if len(w.Namespaces) > 0 {
		verdicts = append(verdicts, argocd.MatchAnyGlob(w.Namespaces, app.Spec.Destination.Namespace))
	}
	if len(w.Clusters) > 0 {
		verdicts = append(verdicts, argocd.MatchAnyGlob(w.Clusters, cluster.Server) || (cluster.Name != "" && argocd.MatchAnyGlob(w.Clusters, cluster.Name)))
	}
	return slices.Contains(verdicts, true) && (!w.AndOperator || !slices.Contains(verdicts, false))
}

func parseWindow(spec v1alpha1.SyncWindow) (w window, err error) {
	w = window{deny: spec.Kind == "deny", manual: spec.ManualSync, overrun: spec.SyncOverrun}
	if !w.deny && spec.Kind != "allow" {
		return w, fmt.Errorf("kind %q is neither allow nor deny", spec.Kind)
	}
	if strings.Contains(spec.Schedule, "TZ=") && !strings.Contains(spec.Schedule, " ") { // The parser would panic.
		return w, errors.New("schedule: nothing follows its time zone")
	}
	if w.starts, err = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(spec.Schedule); err != nil {
		return w, fmt.Errorf("schedule: %w", err)
	}
	if w.length, err = time.ParseDuration(spec.Duration); err != nil {
		return w, fmt.Errorf("duration: %w", err)
	}
	if w.zone, err = time.LoadLocation(cmp.Or(spec.TimeZone, "UTC")); err != nil {
		return w, fmt.Errorf("timeZone: %w", err)
	}
	return w, nil
}

// startAfter returns the first start after t; zero if there is none, as on 30 February.
func (w window) startAfter(t time.Time) time.Time { return w.starts.Next(t.In(w.zone)) }

func (w window) active(now time.Time) bool {
	start := w.startAfter(now.Add(-w.length))
	return !start.IsZero() && !start.After(now)
}

// Allow reports whether a sync may run now. started is when it began, or zero if it has not.
func (ws Windows) Allow(now time.Time, manual bool, started time.Time) bool {
	blocking := ws.blocking(now)
	if len(blocking) == 0 || (manual && !slices.ContainsFunc(blocking, func(w window) bool { return !w.manual })) {
		return true
	}
	return !started.IsZero() && !slices.ContainsFunc(blocking, func(w window) bool { return !w.overrun }) &&
		ws.Allow(started, manual, time.Time{})
}

// blocking returns the active deny windows, or else the allow windows if none of them is active.
func (ws Windows) blocking(now time.Time) Windows {
	var denying, closed Windows
	open := false
	for _, w := range ws {
		switch active := w.active(now); {
		case w.deny && active:
			denying = append(denying, w)
		case !w.deny && active:
			open = true
		case !w.deny:
			closed = append(closed, w)
		}
	}
	if len(denying) > 0 || open {
		return denying
	}
	return closed
}

// NextChange returns how soon a window opens or closes, and at most an hour.
func (ws Windows) NextChange(now time.Time) time.Duration {
	soonest := time.Hour
	for _, w := range ws {
		for _, change := range []time.Time{w.startAfter(now), w.startAfter(now.Add(-w.length)).Add(w.length)} {
			if change.After(now) {
				soonest = min(soonest, change.Sub(now))
			}
		}
	}
	return soonest
}
