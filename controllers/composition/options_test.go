package composition

import (
	"testing"

	"github.com/spf13/pflag"
)

func parsed(t *testing.T, args ...string) Options {
	t.Helper()
	var opts Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	opts.AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return opts.withDefaults()
}

func TestZeroOptionsAreTheDefaultsOfTheFlags(t *testing.T) {
	got, want := Options{}.withDefaults(), parsed(t)
	want.defaulted = false
	if err := got.validate(); err != nil || got != want {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestAZeroFlagIsTakenAtItsWord(t *testing.T) {
	if got := parsed(t, "--rollout-cooldown=0", "--rollout-failure-limit=0"); got.Cooldown != 0 || got.FailureLimit != 0 {
		t.Errorf("got %+v, want no cooldown and no limit", got)
	}
	if parsed(t, "--concurrency-limit=0").validate() == nil {
		t.Error("--concurrency-limit=0 was accepted")
	}
}
