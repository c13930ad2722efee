package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Prometheus runs the one on PATH until the test ends, and returns the folder in which its configuration finds other
// files. It skips the test if there is none.
func (b *Bed) Prometheus(t testing.TB, address, config string) (dir string) {
	t.Helper()
	Need(t, "prometheus")
	cmd := exec.Command("prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb", "--web.listen-address", address)
	cmd.Dir = t.TempDir()
	Must(t, os.WriteFile(filepath.Join(cmd.Dir, "prometheus.yaml"), []byte(config), 0o600))
	server, err := StartProcess(cmd, filepath.Join(cmd.Dir, "log"))
	Must(t, err)
	t.Cleanup(server.Kill)
	Must(t, server.Await(t.Context(), func() error {
		_, err := Scrape(t.Context(), address)
		return err
	}))
	return cmd.Dir
}
