package chaos

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/released"
)

// TestUpgradeFromFormat1AndBack replaces one replica at a time, as a StatefulSet does, while every user is in mid-release.
func TestUpgradeFromFormat1AndBack(t *testing.T) {
	t.Parallel()
	old := released.Binary(t, released.Format1)
	present, err := testbed.Flotilla(t.Context())
	testbed.Must(t, err)
	r := &run{world: newWorld(t, setup{lease: *leaseDuration, binary: old}), random: rand.New(rand.NewPCG(*seed, 0))}
	r.createProbes()
	users := r.newUsers()
	defer r.judge(users)
	// Everything that format 1 stores of a whole release is there before the first replica is replaced.
	r.keepBusy(users)()
	for _, binary := range []string{present, old} {
		stop := r.keepBusy(users)
		r.fleet.Binary = binary
		for ordinal := 2; ordinal >= 0; ordinal-- {
			r.strikeAt(replicaName(ordinal)).terminate()
			if binary == present && ordinal == 1 {
				// A crash is survived while the fleet is mixed, whichever release leads.
				r.strikeAt(replicaName(2)).kill()
			}
		}
		r.awaitAll()
		stop()
	}
}

func (r *run) strikeAt(name string) *strike {
	s := &strike{run: r, before: r.awaitAll(), began: time.Now()}
	s.aimAt(name)
	return s
}
