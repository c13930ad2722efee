package worker

import "testing"

func TestRemoteBases(t *testing.T) {
	for entry, want := range map[string]string{
		"github.com/org/repo/deploy/base?ref=v1":                        "https://github.com/org/repo v1 deploy/base",
		"https://github.com/org/repo":                                   "https://github.com/org/repo  ",
		"https://example.com/a/b/c//deploy?version=v2":                  "https://example.com/a/b/c v2 deploy",
		"git::https://example.com/a.github.io/b.git/deploy":             "https://example.com/a.github.io/b.git  deploy",
		"git@example.com:org/repo.git//deploy":                          "git@example.com:org/repo.git  deploy",
		"ssh://git@example.com:22/org/repo/deploy":                      "ssh://git@example.com:22/org/repo  deploy",
		"https://dev.azure.com/org/project/_git/repo/deploy":            "https://dev.azure.com/org/project/_git/repo  deploy",
		"https://github.com/org/repo/releases/download/v1/install.yaml": "",
		"https://example.com/install/latest":                            "",
		"../base":                                                       "",
	} {
		got := ""
		if origin, folder, ok := remoteBase(entry); ok {
			got = origin.URL + " " + origin.Revision + " " + folder
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}
