// Package upgrade_test runs the simulation on fleets that mix format 1 with the present code.
// test/chaos upgrades a fleet of real processes.
package upgrade_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/released"
)

var (
	schedules = flag.String("schedules", "60", "how many schedules of faults to run; every third has a mixed fleet")
	firstSeed = flag.String("seed", "1001", "the seed of the first schedule")
)

const (
	module    = "github.com/flotilla-dev/flotilla/"
	ownership = "shard/internal/ownership"
	// old is where the go command is shown the packages of format 1.
	old = ownership + "/format1/"
)

func TestSimulationOfMixedFleets(t *testing.T) {
	root, err := testbed.Root()
	testbed.Must(t, err)
	source := released.Source(t, released.Format1, "election", ownership)
	overlay := map[string]string{
		filepath.Join(root, ownership, "format1_test.go"):  filepath.Join(root, "test/upgrade/testdata/format1_test.go"),
		filepath.Join(root, old, "ownership", "spread.go"): filepath.Join(root, "test/upgrade/testdata/spread.go.txt"),
	}
	for _, pkg := range []string{"election", ownership} {
		files, err := filepath.Glob(filepath.Join(source, pkg, "*.go"))
		testbed.Must(t, err)
		for _, file := range files {
			text, err := os.ReadFile(file)
			testbed.Must(t, err)
			testbed.Must(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(text), module+"election", module+old+"election")), 0o600))
			overlay[filepath.Join(root, old, filepath.Base(pkg), filepath.Base(file))] = file
		}
	}
	description, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(filepath.Join(source, "overlay.json"), description, 0o600))

	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-timeout=0", "-v", "-overlay", filepath.Join(source, "overlay.json"),
		"./"+ownership, "-run", "^(TestSimulation|TestFormat1)", "-schedules", *schedules, "-seed", *firstSeed)
	// One thread that seldom collects garbage is the cheapest way to run a schedule.
	cmd.Dir, cmd.Env = root, append(os.Environ(), "GOGC=800")
	cmd.Args = append(cmd.Args, "-cpu=1")
	output, err := cmd.CombinedOutput()
	var report strings.Builder
	for line := range strings.Lines(string(output)) {
		if !strings.HasPrefix(line, "=== ") && !strings.HasPrefix(line, "    --- PASS") {
			report.WriteString(line)
		}
	}
	if t.Log(report.String()); err != nil || !strings.Contains(report.String(), "--- PASS: TestFormat1") {
		t.Errorf("the simulation has not passed: %v", err)
	}
}
