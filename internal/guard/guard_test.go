package guard

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

func TestLeasesAreTimedOnOurOwnClock(t *testing.T) {
	// Our clock, the holder's and the server's are years apart.
	ours, holders, servers := time.Unix(1e9, 0), time.Unix(5e8, 0), time.Unix(2e9, 0)
	type check struct {
		at, stamp time.Duration
		want      leaseState
	}
	const s = time.Second
	for name, c := range map[string]struct {
		holder string
		// age is by the server's clock. A negative one is not recorded.
		age    time.Duration
		checks []check
	}{
		"renewed":                  {"a", 0, []check{{0, 0, unproven}, {2 * s, 2 * s, renewed}, {17 * s, 2 * s, renewed}, {18 * s, 2 * s, abandoned}}},
		"a clock that steps back":  {"a", 0, []check{{0, 0, unproven}, {20 * s, -time.Hour, renewed}}},
		"silent, then back":        {"a", 0, []check{{0, 0, unproven}, {16 * s, 0, abandoned}, {30 * s, s, renewed}}},
		"given up":                 {"", 0, []check{{0, 0, abandoned}}},
		"left long ago":            {"a", 76 * s, []check{{0, 0, abandoned}, {s, 0, abandoned}, {2 * s, s, renewed}}},
		"within the servers' skew": {"a", 74 * s, []check{{0, 0, unproven}}},
		"of unknown age":           {"a", -1, []check{{0, 0, unproven}}},
	} {
		l := &leaseReader{seen: map[types.UID]renewal{}, serverTime: servers}
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &c.holder}}
		if c.age >= 0 {
			lease.ManagedFields = []metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: servers.Add(-c.age)}}, {Time: &metav1.Time{Time: holders}}}
		}
		for i, check := range c.checks {
			lease.Spec.RenewTime = &metav1.MicroTime{Time: holders.Add(check.stamp)}
			if got := l.observe(lease, ours.Add(check.at)); got != check.want {
				t.Errorf("%s: look %d gives %d, want %d", name, i, got, check.want)
			}
		}
	}
}

func TestAFailedCheckLetsNothingGo(t *testing.T) {
	down, denied := errors.New("down"), apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	type round struct {
		reason       string
		check, watch error
	}
	for name, c := range map[string]struct {
		rounds []round
		want   []string
	}{
		"at the start":      {[]round{{check: down}, {}}, []string{"down", ""}},
		"while it is there": {[]round{{reason: "there"}, {check: down}, {reason: "there"}}, []string{"there", "there"}},
		"while it is gone":  {[]round{{}, {check: down}, {}}, []string{"", ""}},
		"rights are lost":   {[]round{{}, {check: denied}, {}}, []string{"", "grant", ""}},
		"no right to watch": {[]round{{watch: denied}}, []string{"grant"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var got []string
			detector{original: "X", remedy: "grant", check: func(context.Context) (observation, error) {
				if len(c.rounds) == 0 {
					stop()
					return observation{}, ctx.Err()
				}
				r := c.rounds[0]
				c.rounds = c.rounds[1:]
				open := func(context.Context) (watch.Interface, error) { return watch.NewEmptyWatch(), r.watch }
				return observation{reason: r.reason, watches: []func(context.Context) (watch.Interface, error){open}}, r.check
			}}.run(ctx, func(reason string) {
				got = append(got, strings.TrimPrefix(reason, "cannot tell whether X is running: "))
			})
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: the reasons are %q, want %q", name, got, c.want)
			}
		})
	}
}
