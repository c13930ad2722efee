package fleet

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/crds"
)

func printCRDs(families ...string) (string, error) {
	var out bytes.Buffer
	cmd := CRDsCommand()
	cmd.SilenceUsage = true
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append([]string{}, families...))
	err := cmd.Execute()
	return out.String(), err
}

func TestCRDsPrintsTheNamedFamiliesOrAll(t *testing.T) {
	if all, err := printCRDs(); err != nil || all != string(crds.YAML()) {
		t.Errorf("without a family, %d bytes and the error %v", len(all), err)
	}
	one, err := printCRDs("rollouts", "rollouts")
	if err != nil || strings.Count(one, "name: rollouts.argoproj.io") != 1 || strings.Contains(one, "name: applications.argoproj.io") {
		t.Errorf("the family rollouts is not printed once and alone: %v", err)
	}
	if out, err := printCRDs("rollouts", "rolouts"); out != "" || err == nil || !strings.Contains(err.Error(), `"rolouts"`) {
		t.Errorf("a misspelt family gives %d bytes and the error %v", len(out), err)
	}
}
