package ledger

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func paced(holder types.UID, synthesizer string) Ticket {
	return Ticket{Holder: holder, Synthesizer: synthesizer, Revision: synthesizer + "/2", Paced: true, Deadline: noon.Add(time.Hour)}
}

func TestAdmits(t *testing.T) {
	lapse := noon.Add(time.Hour + grace)
	unpaced := Ticket{Holder: "u", Synthesizer: "web", Revision: "web/2", Deadline: noon.Add(time.Hour)}
	ran := func(t Ticket, startedBy time.Time) func(*Ledger) {
		return func(l *Ledger) { l.Take(t); l.Release(t.Holder, startedBy) }
	}
	failed := func(revision string, holders ...types.UID) func(*Ledger) {
		return func(l *Ledger) {
			for _, holder := range holders {
				l.Fail(Failure{Holder: holder, Revision: revision})
			}
		}
	}
	for name, tc := range map[string]struct {
		before func(*Ledger)
		ticket Ticket
		ok     bool
		until  time.Time
	}{
		"a running synthesis holds up its rollout": {func(l *Ledger) { l.Take(paced("a", "web")) }, paced("b", "web"), false, lapse},
		"the cooldown runs from the start":         {ran(paced("a", "web"), noon.Add(-time.Second)), paced("b", "web"), false, noon.Add(59 * time.Second)},
		"the cooldown ends":                        {ran(paced("a", "web"), noon.Add(-time.Minute)), paced("b", "web"), true, time.Time{}},
		"each Synthesizer has its own clock":       {ran(paced("a", "db"), noon), paced("b", "web"), true, time.Time{}},
		"unpaced work leaves the clock alone":      {ran(unpaced, noon), paced("b", "web"), true, time.Time{}},
		"unpaced work ignores the clock":           {ran(paced("a", "web"), noon), unpaced, true, time.Time{}},
		"an unused ticket costs no cooldown":       {ran(paced("a", "web"), time.Time{}), paced("b", "web"), true, time.Time{}},
		"the cap counts every cause":               {func(l *Ledger) { l.Take(paced("a", "db")); l.Take(paced("b", "dns")) }, unpaced, false, lapse},
		"failures halt the rollout":                {failed("web/2", "a", "b"), paced("c", "web"), false, time.Time{}},
		"one Composition counts once":              {failed("web/2", "a", "a"), paced("c", "web"), true, time.Time{}},
		"those that failed may try again":          {failed("web/2", "a", "b"), paced("a", "web"), true, time.Time{}},
		"a new revision starts clean":              {failed("web/1", "a", "b"), paced("c", "web"), true, time.Time{}},
		"a halt leaves unpaced work alone":         {failed("web/2", "a", "b"), unpaced, true, time.Time{}},
		"a lapsed ticket starts the clock at its deadline": {func(l *Ledger) {
			l.Take(Ticket{Holder: "a", Synthesizer: "web", Paced: true, Deadline: noon.Add(-grace)})
		}, paced("b", "web"), false, noon.Add(time.Minute - grace)},
	} {
		t.Run(name, func(t *testing.T) {
			l := &Ledger{Policy: Policy{Concurrency: 2, Cooldown: time.Minute, FailureLimit: 2}}
			tc.before(l)
			l.Expire(noon)
			if ok, until := l.Admits(tc.ticket); ok != tc.ok || !until.Equal(tc.until) {
				t.Errorf("got %v until %v, want %v until %v", ok, until, tc.ok, tc.until)
			}
		})
	}
}

// The text is a stored format: every later release has to read it.
func TestStoredFormat(t *testing.T) {
	const text = `{"version":1,"policy":{"concurrency":10,"cooldownNanoseconds":60000000000,"failureLimit":3},` +
		`"tickets":[{"holder":"a","composition":"ns/a","synthesis":"s","synthesizer":"web","revision":"w/2","paced":true,"deadline":"2026-01-01T12:00:00Z"}],` +
		`"started":{"web":"2026-01-01T12:00:00Z"},"failures":[{"holder":"b","composition":"ns/b","synthesizer":"web","revision":"w/2"}]}`
	l, err := Read(&corev1.ConfigMap{Data: map[string]string{dataKey: text}})
	if err != nil {
		t.Fatal(err)
	}
	var cm corev1.ConfigMap
	if err := l.Write(&cm); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(text, cm.Data[dataKey]); diff != "" {
		t.Error(diff)
	}
	for text, want := range map[string]string{`{"version":2}`: "format 2", `{"version":`: "damaged"} {
		if _, err := Read(&corev1.ConfigMap{Data: map[string]string{dataKey: text}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("reading %s: got %v, want %q", text, err, want)
		}
	}
}
