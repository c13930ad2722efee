package repository

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// FuzzURL checks that only known schemes pass, and that a password never survives argocd.RedactURLs.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://a:b@example.com/x.git?t=1", "git@example.com:x/y", "ssh://[::1]:22/x", "example.com/chart", "file:///etc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if u, err := parseURL(text); err == nil && !slices.Contains([]string{"http", "https", "ssh", "oci"}, u.Scheme) {
			t.Errorf("the scheme %q passes", u.Scheme)
		}
		argocd.NormalizeURL(text)
		Identity(text)
		secret := url.URL{Scheme: "https", User: url.UserPassword("user", text+"hunter2"), Host: "example.com"}
		if redacted := argocd.RedactURLs(secret.String()); strings.Contains(redacted, "hunter2") {
			t.Errorf("redacted to %q", redacted)
		}
	})
}

// FuzzListings reads what a server says of its refs or its charts.
func FuzzListings(f *testing.F) {
	hash := strings.Repeat("a", 40)
	f.Add("003c"+hash+" HEAD\x00ofs-delta\n"+"003e"+hash+" refs/tags/v1.0.0\n0000", "1.x")
	f.Add("entries:\n  web:\n  - version: 1.0.0\n  other: []\n", "web")
	f.Fuzz(func(t *testing.T, listing, wanted string) {
		if refs, err := readAdvertisement(strings.NewReader(listing)); err == nil {
			if commit, ok := refs.resolve(wanted, ""); ok && !refs.advertises(commit) {
				t.Errorf("%q resolves to %s, which is not listed", wanted, commit)
			}
		}
		if part := section([]byte(listing), wanted); len(part) > len(listing)+len(wanted)+len("entries:\n") {
			t.Errorf("the section is longer than the index: %q", part)
		}
	})
}
