package webhook

import (
	"testing"
)

// FuzzPush checks that what every replica receives stays small.
func FuzzPush(f *testing.F) {
	f.Add([]byte(`{"ref":"refs/heads/main","repository":{"html_url":"https://a:b@example.com/x"},"commits":[{"added":["a"]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if push, err := parsePush(body); err == nil && (len(push.URLs) == 0 || size(push.URLs)+size(push.Files)+len(push.Ref) > 2*maxFilesBytes) {
			t.Errorf("got %+v", push)
		}
	})
}
