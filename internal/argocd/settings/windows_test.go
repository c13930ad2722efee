package settings

import (
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// FuzzWindow checks that a window that parses can be asked, and starts only in the future.
func FuzzWindow(f *testing.F) {
	f.Add("*/5 1-3 * JAN mon", "1h", "Europe/Paris")
	f.Add("TZ=UTC", "-1h", "")
	f.Add("0 0 30 2 *", "2562047h", "../x")
	now := time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, schedule, duration, zone string) {
		if w, err := parseWindow(v1alpha1.SyncWindow{Kind: "deny", Schedule: schedule, Duration: duration, TimeZone: zone}); err == nil {
			if start := w.startAfter(now); !start.IsZero() && !start.After(now) {
				t.Errorf("the next start is %s", start)
			}
			w.active(now)
		}
	})
}
