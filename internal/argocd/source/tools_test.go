package source_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/manifest"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// compareWithTool runs a shell script that ends in the real tool, in a copy of the files, and expects the same objects.
func compareWithTool(t *testing.T, got []*unstructured.Unstructured, content files, tool, script string) {
	t.Helper()
	t.Run(tool, func(t *testing.T) {
		testbed.Need(t, tool)
		root := t.TempDir()
		for name, text := range content {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o750); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		command.Dir, command.Env, command.Stderr = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, &complaints
		output, err := command.Output()
		if err != nil {
			t.Fatal(err, complaints.String())
		}
		want, err := manifest.Parse(output)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v (-%s +ours):\n%s", err, tool, diff)
		}
	})
}
