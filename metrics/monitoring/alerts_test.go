package monitoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestAlertsWithPromtool(t *testing.T) {
	testbed.Need(t, "promtool")
	dir := t.TempDir()
	rules, err := Alerts()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "alerts.yaml"), rules, 0o600)
	}
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata"))
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", filepath.Join(dir, "cases.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestEveryAlertHasACaseAndARunbook(t *testing.T) {
	for file, before := range map[string]string{"testdata/cases.yaml": `alertname="`, "../../docs/operate.md": "\n### "} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range alerts() {
			if !strings.Contains(string(text), before+a.name) {
				t.Errorf("%s lacks %s", file, a.name)
			}
		}
	}
}
