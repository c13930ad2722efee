package webhook

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

const (
	gitHubPush = `{"ref": "refs/heads/main", "commits": [{"added": ["b"], "modified": ["a"]}, {"removed": ["b"]}],
		"repository": {"html_url": "https://example.com/org/repo", "default_branch": "main"}}`
	gitLabPush = `{"ref": "refs/heads/main", "total_commits_count": 30, "commits": [{"added": ["b"]}],
		"project": {"web_url": "https://example.com/org/repo", "default_branch": "main"}}`
)

func TestHandler(t *testing.T) {
	gitHub := func(event, secret, body string) http.Header {
		return http.Header{"X-Github-Event": {event}, "X-Hub-Signature-256": {gitHubSignature(secret, []byte(body))}}
	}
	gitLab := func(token string) http.Header {
		return http.Header{"X-Gitlab-Event": {"Push Hook"}, "X-Gitlab-Token": {token}}
	}
	whole := Push{URLs: []string{"https://example.com/org/repo"}, Ref: "refs/heads/main", DefaultBranch: "main"}
	listed := whole
	listed.Files = []string{"a", "b"}
	form, huge := "payload="+url.QueryEscape(gitHubPush), strings.Repeat(" ", maxBodyBytes+1)
	for name, c := range map[string]struct {
		secret, body string
		header       http.Header
		status       int
		want         []Push
	}{
		"GitHub":           {"s", gitHubPush, gitHub("push", "s", gitHubPush), 200, []Push{listed}},
		"GitHub as a form": {"s", form, gitHub("push", "s", form), 200, []Push{listed}},
		"GitLab":           {"s", gitLabPush, gitLab("s"), 200, []Push{whole}},
		"ping":             {"s", "{}", gitHub("ping", "s", "{}"), 204, nil},
		"another secret":   {"s", gitHubPush, gitHub("push", "t", gitHubPush), 401, nil},
		"another body":     {"s", gitHubPush, gitHub("push", "s", "{}"), 401, nil},
		"unsigned":         {"s", gitHubPush, http.Header{"X-Github-Event": {"push"}}, 401, nil},
		"another token":    {"s", gitLabPush, gitLab("t"), 401, nil},
		"no secret is set": {"", gitLabPush, gitLab(""), 403, nil},
		"another host":     {"s", gitHubPush, http.Header{}, 400, nil},
		"no repository":    {"s", `{"ref": "x"}`, gitLab("s"), 400, nil},
		"not JSON":         {"s", "[", gitLab("s"), 400, nil},
		"too large":        {"s", huge, gitLab("s"), 413, nil},
	} {
		var got []Push
		handler := Handler{
			Secret:  func(context.Context, string) (string, error) { return c.secret, nil },
			Publish: func(_ context.Context, push Push) error { got = append(got, push); return nil },
		}
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodPost, Path, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header = c.header
		handler.Routes().ServeHTTP(response, request)
		if diff := cmp.Diff(c.want, got); response.Code != c.status || diff != "" {
			t.Errorf("%s: got %d %s, want %d\n%s", name, response.Code, response.Body, c.status, diff)
		}
	}
}

func TestEndlessBodiesAreRefusedWithinBounds(t *testing.T) {
	routes := Handler{Secret: func(context.Context, string) (string, error) { return "s", nil }}.Routes()
	bounded.Run(t, func() {
		var senders sync.WaitGroup
		for range 3 * maxReading {
			senders.Go(func() {
				request, response := httptest.NewRequestWithContext(t.Context(), http.MethodPost, Path, bounded.Endless("[")), httptest.NewRecorder()
				request.Header.Set("X-GitHub-Event", "push")
				if routes.ServeHTTP(response, request); response.Code != http.StatusRequestEntityTooLarge {
					t.Errorf("got %d %s", response.Code, response.Body)
				}
			})
		}
		senders.Wait()
	})
}

func TestConcerns(t *testing.T) {
	const ssh = "git@example.com:Org/repo.git"
	for _, c := range []struct {
		ref, url, revision string
		want               bool
	}{
		{"refs/heads/main", ssh, "", true},
		{"refs/heads/main", ssh, "main", true},
		{"refs/heads/main", "https://example.com/org/repo2", "main", false},
		{"refs/heads/topic", ssh, "HEAD", false},
		{"refs/heads/topic", ssh, "refs/heads/topic", true},
		{"refs/tags/v1.2.0", ssh, "1.*", true},
		{"refs/tags/v1.2.0", ssh, "v1.1.0", false},
	} {
		push := Push{URLs: []string{"https://example.com/org/repo"}, Ref: c.ref, DefaultBranch: "main"}
		if got := push.Concerns([]v1alpha1.ApplicationSource{{RepoURL: c.url, TargetRevision: c.revision}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
