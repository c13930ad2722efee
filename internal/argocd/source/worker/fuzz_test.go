package worker

import (
	"strings"
	"testing"
)

// FuzzRemoteBase checks that no entry of a kustomization names a repository on the replica's own disk.
func FuzzRemoteBase(f *testing.F) {
	for _, seed := range []string{"github.com/a/b//c?ref=v1", "git::https://example.com/a.git/c", "git@example.com:a/_git/b/c", "file:///a//b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		origin, _, ok := remoteBase(entry)
		if scheme, _, _ := strings.Cut(origin.URL, ":"); ok && scheme != "http" && scheme != "https" && scheme != "ssh" && !strings.Contains(scheme, "@") {
			t.Errorf("it names %q", origin.URL)
		}
	})
}
