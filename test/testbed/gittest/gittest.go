// Package gittest serves Git repositories to tests, on loopback, through git's own programs.
package gittest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/cgi" //nolint:gosec // the flaw was in Go before 1.6.3
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Repo is a repository whose default branch is main.
type Repo struct {
	URL string // over plain HTTP, without credentials
	Dir string

	t                testing.TB
	backend          *cgi.Handler
	lookups, fetches atomic.Int64
	intercept        atomic.Pointer[Interceptor]
	mu               sync.Mutex
	hasCommit        bool
}

// Interceptor answers a request in the server's place, or passes it on to git.
type Interceptor func(w http.ResponseWriter, r *http.Request, git http.Handler)

// New serves an empty repository until the test ends.
func New(t testing.TB) *Repo {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	r := &Repo{t: t, Dir: filepath.Join(root, "repo.git")}
	r.backend = &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	r.Git("init", "--quiet", "--bare", "--template=", "--initial-branch=main", r.Dir)
	server := httptest.NewServer(r)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL + "/repo.git"
	return r
}

func (r *Repo) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet {
		r.lookups.Add(1)
	} else {
		r.fetches.Add(1)
	}
	if intercept := r.intercept.Load(); intercept != nil && *intercept != nil {
		(*intercept)(w, request, r.backend)
		return
	}
	r.backend.ServeHTTP(w, request)
}

// Intercept puts a function before the server, to ask for credentials or to fail. Nil removes it.
func (r *Repo) Intercept(intercept Interceptor) { r.intercept.Store(&intercept) }

// Lookups counts the requests for refs over HTTP.
func (r *Repo) Lookups() int { return int(r.lookups.Load()) }

// Fetches counts the requests for objects over HTTP.
func (r *Repo) Fetches() int { return int(r.fetches.Load()) }

const linkMark = "\x00link "

// Link is the content that makes a file of Commit a symbolic link.
func Link(target string) string { return linkMark + target }

// Commit changes files on main, deletes those whose content is "", and returns the new commit.
func (r *Repo) Commit(files map[string]string) string {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var script bytes.Buffer
	script.WriteString("commit refs/heads/main\nmark :1\ncommitter Test <test@example.com> now\ndata 6\nChange\n")
	if r.hasCommit {
		script.WriteString("from refs/heads/main^0\n")
	}
	for name, content := range files {
		mode := "100644"
		if target, ok := strings.CutPrefix(content, linkMark); ok {
			mode, content = "120000", target
		}
		if content == "" {
			fmt.Fprintf(&script, "D %s\n", strconv.Quote(name))
		} else {
			fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", mode, strconv.Quote(name), len(content), content)
		}
	}
	script.WriteString("\nget-mark :1\n")
	r.hasCommit = true
	return r.GitWithInput(script.String(), "fast-import", "--quiet", "--date-format=now")
}

// Git runs a command in the repository, such as tag or branch, and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.GitWithInput("", args...)
}

// GitWithInput is Git for a command that reads its standard input.
func (r *Repo) GitWithInput(input string, args ...string) string {
	r.t.Helper()
	var complaint bytes.Buffer
	command := exec.Command(r.backend.Path, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...) //nolint:gosec,noctx // a test's own command, also run in cleanups
	command.Env = []string{"GIT_DIR=" + r.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		r.t.Fatalf("git %v: %v: %s", args, err, &complaint)
	}
	return strings.TrimSpace(string(output))
}
