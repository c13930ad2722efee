package testbed

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDropTornLine(t *testing.T) {
	for log, want := range map[string]string{"": "", `{"ki`: "", "{}\n": "{}\n", "{}\n{}\n{\"ki": "{}\n{}\n"} {
		path := filepath.Join(t.TempDir(), "audit.log")
		Must(t, os.WriteFile(path, []byte(log), 0o600))
		Must(t, DropTornLine(path))
		got, err := os.ReadFile(path)
		Must(t, err)
		Equal(t, "the log", string(got), want)
	}
}
