// Package released gives tests an earlier release of Flotilla, from Git.
package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// Format1 is the commit of the first release whose stored formats every later one must read.
const Format1 = "79f2740"

// Source unpacks paths of a commit, or all of it, and returns the directory.
// It skips the test in a checkout that lacks the commit, such as a shallow one.
func Source(t testing.TB, commit string, paths ...string) string {
	t.Helper()
	root, err := testbed.Root()
	testbed.Must(t, err)
	if exec.CommandContext(t.Context(), "git", "-C", root, "cat-file", "-e", commit+"^{commit}").Run() != nil {
		t.Skipf("this checkout does not have commit %s", commit)
	}
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	run(t, root, "git", append([]string{"archive", "--output", archive, commit}, paths...)...)
	run(t, dir, "tar", "-xf", archive)
	return dir
}

// Binary returns the flotilla of a commit, which is built once for each user.
func Binary(t testing.TB, commit string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	testbed.Must(t, err)
	binary := filepath.Join(cache, "flotilla", "release-"+commit)
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	source := Source(t, commit)
	testbed.Must(t, os.MkdirAll(filepath.Dir(binary), 0o755))
	partial := binary + "." + filepath.Base(filepath.Dir(source))
	run(t, source, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", partial, "./cmd/flotilla")
	testbed.Must(t, os.Rename(partial, binary))
	return binary
}

func run(t testing.TB, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
