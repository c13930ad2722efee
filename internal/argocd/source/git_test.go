package source_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

func TestRevisions(t *testing.T) {
	f := setUp(t, nil)
	f.expectError(f.request("path: ."), "the repository is empty")
	commits := map[string]string{}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		commits[name] = f.Commit(files{"cm.yaml": configMap(name)})
	}
	f.Git("tag", "v1.0.0", commits["a"])
	f.Git("tag", "-m", "annotated", "v1.2.0", commits["b"])
	f.Git("tag", "web/v1.5.0", commits["c"])
	f.Git("branch", "release/1", commits["c"])
	ssh := f.ServeSSH()
	f.settings.KnownHosts = ssh.KnownHosts
	f.addSecret("repository", map[string]string{"url": ssh.URL, "sshPrivateKey": ssh.PrivateKey})
	for _, url := range []string{f.URL, ssh.URL} {
		for _, c := range [][2]string{
			{"", "e"}, {"HEAD", "e"}, {"main", "e"}, {"refs/heads/main", "e"}, {"v1.2.0", "b"}, {"1.*", "b"}, {"<1.1", "a"},
			{commits["d"], "d"}, {"release/1", "c"}, {"1.*', tagPrefix: 'web/", "c"}, {commits["d"][:8], "d"},
		} {
			result := f.expect(f.request(fmt.Sprintf("repoURL: '%s', path: ., targetRevision: '%s'", url, c[0])), c[1])
			if result.Revisions[0] != commits[c[1]] {
				t.Errorf("%q resolved to %s, want %s", c[0], result.Revisions[0], commits[c[1]])
			}
		}
		f.expectError(f.request("path: ., targetRevision: nope, repoURL: "+url), `no branch or tag matches "nope"`)
		f.expectError(f.request("path: ., targetRevision: "+strings.Repeat("a", 40)+", repoURL: "+url), "is not in the repository")
	}
	pinned := f.request("path: .")
	pinned.Revisions = []string{commits["a"]}
	f.expect(pinned, "a")
}

func TestOneCommitToAMonorepoCostsOneLookupFetchAndRender(t *testing.T) {
	const apps = 1000
	content := files{}
	for i := range apps {
		content[fmt.Sprintf("apps/%d/cm.yaml", i)] = configMap(fmt.Sprint("cm-", i)) + "# " + rand.Text() + rand.Text()
	}
	f := setUp(t, content)
	var received atomic.Int64
	f.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		answer := httptest.NewRecorder()
		git.ServeHTTP(answer, r)
		received.Store(int64(answer.Body.Len()))
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = w.Write(answer.Body.Bytes())
	})
	renderAll := func(first string) {
		var all sync.WaitGroup
		for i := range apps {
			request, want := f.request(fmt.Sprint("path: apps/", i)), fmt.Sprint("cm-", i)
			if request.App, request.Since = want, (time.Time{}); i == 0 {
				want = first
			}
			all.Go(func() {
				if result, err := f.renderer.Render(t.Context(), request); err != nil || names(result.Objects) != want {
					t.Errorf("got %q, %v; want %q", names(result.Objects), err, want)
				}
			})
		}
		all.Wait()
	}
	renderAll("cm-0")
	whole := received.Load()
	f.Commit(files{"apps/0/cm.yaml": configMap("changed")})
	renderAll("cm-0")
	if unaffected := f.renderer.Unaffected([]string{"apps/0/cm.yaml", "apps/1/new/cm.yaml"}); unaffected["cm-0"] || unaffected["cm-1"] || !unaffected["cm-2"] {
		t.Errorf("unaffected: %v, %v, %v", unaffected["cm-0"], unaffected["cm-1"], unaffected["cm-2"])
	}
	f.renderer.Invalidate(strings.ToUpper(strings.TrimSuffix(f.URL, ".git")))
	renderAll("changed")
	if f.Lookups() != 2 || f.Fetches() != 2 || f.renders() != apps+1 || received.Load() > whole/50 {
		t.Errorf("%d lookups, %d fetches, %d renders; the fetches took %d and %d bytes", f.Lookups(), f.Fetches(), f.renders(), whole, received.Load())
	}
}

func TestRevisionsRenderedAtOnceNeverMixEvenUnderEviction(t *testing.T) {
	f := setUpWith(t, source.Options{SourceCacheMiB: 2}, nil)
	var all sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("v", i)
		request := f.request("path: .")
		request.Revisions = []string{f.Commit(files{"a.yaml": configMap(name), "b.yaml": configMap(name), "bulk": strings.Repeat(name, 200_000)})}
		all.Go(func() {
			for range 5 {
				if result, err := f.renderer.Render(t.Context(), request); err != nil || names(result.Objects) != name+" "+name {
					t.Errorf("%s: got %q, %v", name, names(result.Objects), err)
				}
			}
		})
	}
	all.Wait()
	f.Commit(files{"bulk": strings.Repeat("x", 2<<20)})
	f.expectError(f.request("path: ."), "unpacks to more than 1 MiB")
}

func TestAnInterruptedFetchIsAnErrorAndIsNotCached(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a"), "b.yaml": configMap("b")})
	for _, part := range []float64{0, 0.3, 0.6, 0.9} {
		f.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
			if r.Method == http.MethodGet {
				git.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			git.ServeHTTP(answer, r)
			_, _ = w.Write(answer.Body.Bytes()[:int(part*float64(answer.Body.Len()))])
		})
		if err := f.errorOf(f.request("path: ."), "fetching"); !errors.Is(err, source.ErrUnreachable) {
			t.Errorf("%v is not ErrUnreachable", err)
		}
	}
	f.Intercept(nil)
	f.expect(f.request("path: ."), "a b")
}

func TestASlowRepositoryHoldsNoCaller(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a")})
	release, woken := make(chan struct{}), make(chan struct{}, 10)
	f.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		<-release
		git.ServeHTTP(w, r)
	})
	request := f.request("path: .")
	request.Wake = func() { woken <- struct{}{} }
	if _, err := f.renderer.Render(t.Context(), request); !errors.Is(err, source.ErrPending) {
		t.Fatalf("got %v", err)
	}
	f.renderer.Invalidate(f.URL)
	close(release)
	<-woken
	f.expect(request, "a")
	if len(woken) != 1 {
		t.Error("a push during the render did not ask for another")
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	f := setUpWith(t, source.Options{SourceTimeout: 100 * time.Millisecond}, nil)
	f.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	if err := f.errorOf(f.request("path: ."), "no complete answer within 100ms"); !errors.Is(err, source.ErrUnreachable) {
		t.Errorf("%v is not ErrUnreachable", err)
	}
}

func TestAMovedRepositoryIsFollowed(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a")})
	old := httptest.NewServer(http.RedirectHandler(f.URL+"/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	defer old.Close()
	f.addSecret("repository", map[string]string{"url": old.URL + "/old", "password": "hunter2"})
	f.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.Header.Get("Authorization") != "" {
			t.Error("credentials went to another server")
		}
		git.ServeHTTP(w, r)
	})
	f.expect(f.request("path: ., repoURL: "+old.URL+"/old"), "a")
}
