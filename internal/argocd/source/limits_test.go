package source_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

func TestInputPastALimitIsRefusedWithinBounds(t *testing.T) {
	for want, content := range map[string]files{
		"nested more than 256 deep":   {"app/" + strings.Repeat("d/", 300) + "a.yaml": configMap("a")},
		"larger than 512 KiB":         {"app/a.yaml": configMap("a"), "app/.argocd-source.yaml": "# " + strings.Repeat("x", 512<<10)},
		"larger than 10 MiB":          {"app/a.yaml": "# " + strings.Repeat("x", 10<<20)},
		"more than 10 links":          {"app/a.yaml": configMap("a"), "app/.argocd-source.yaml": gittest.Link(".argocd-source.yaml")},
		"renders to more than 64 MiB": aliased(10),
		"more than 8 MiB":             {"app/a.yaml": configMap("a") + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 2000) + "]"},
	} {
		t.Run(want, func(t *testing.T) {
			f := setUp(t, content)
			bounded.Run(t, func() { f.expectError(f.request("path: app, directory: {recurse: true}"), want) })
		})
	}
}

// aliased returns files that each stay within the limit on aliases, and render to 7 MiB.
func aliased(count int) files {
	content := files{}
	for i := range count {
		content[fmt.Sprintf("app/%d.yaml", i)] = configMap("a") + "a: &a " + strings.Repeat("x", 64<<10) + "\nb: [" + strings.Repeat("*a,", 111) + "]"
	}
	return content
}

func TestATreeThatRepeatsItselfIsRefusedWithinBounds(t *testing.T) {
	f := setUp(t, files{"README": ""})
	tree := f.Git("rev-parse", "main^{tree}")
	for range 40 {
		tree = f.GitWithInput(fmt.Sprintf("040000 tree %s\ta\n040000 tree %[1]s\tb\n", tree), "mktree")
	}
	f.Git("branch", "doubled", f.Git("commit-tree", "-m", "Double", tree))
	bounded.Run(t, func() {
		f.expectError(f.request("path: ., targetRevision: doubled, directory: {recurse: true}"), "more than 100000 files and folders")
	})
}

// serveTooMuch answers as a Git server, a chart repository and a registry, each past its limit.
func serveTooMuch(w http.ResponseWriter, r *http.Request) {
	packet := func(line string) string { return fmt.Sprintf("%04x%s", len(line)+4, line) }
	switch ref := strings.Repeat("1", 40) + " refs/heads/"; path.Base(r.URL.Path) {
	case "refs":
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		fmt.Fprint(w, packet(ref+"main\x00\n"))
		_, _ = io.Copy(w, bounded.Endless(packet(ref+strings.Repeat("x", 1000)+"\n")))
	case "list":
		w.Header().Set("Link", "<"+r.URL.Path+`>; rel="next"`)
		fmt.Fprint(w, `{"tags": [`, strings.Repeat(`"1.0.0",`, 10_000), `"2.0.0"]}`)
	case "1.0.0":
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		fmt.Fprintf(w, `{"layers": [{"mediaType": "application/tar+gzip", "digest": "sha256:%064d", "size": %d}]}`, 0, 100<<20+1)
	case "small.yaml":
		fmt.Fprint(w, "a: b")
	default:
		_, _ = io.Copy(w, bounded.Endless("# more\n"))
	}
}

func TestAServerPastALimitIsRefusedWithinBounds(t *testing.T) {
	f := setUp(t, files{"Chart.yaml": chartFile})
	server := httptest.NewServer(http.HandlerFunc(serveTooMuch))
	t.Cleanup(server.Close)
	registry := server.Listener.Addr().String() + "/charts"
	f.addSecret("repository", map[string]string{"url": registry, "type": "helm", "enableOCI": "true", "insecureOCIForceHttp": "true"})
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprintf("'%s/%d/small.yaml'", server.URL, i))
	}
	for want, at := range map[string]string{
		"refs is larger than 128 MiB":     "path: ., repoURL: " + server.URL,
		"answer is larger than 128 MiB":   "chart: db, targetRevision: '*', repoURL: " + server.URL,
		"more than 100000 tags":           "chart: db, targetRevision: '*', repoURL: " + registry,
		"artifact is larger than 100 MiB": "chart: db, targetRevision: 1.0.0, repoURL: " + registry,
		"answer is larger than 10 MiB":    "path: ., helm: {valueFiles: ['" + server.URL + "/values.yaml']}",
		"more than 100 remote files":      "path: ., helm: {valueFiles: [" + strings.Join(many, ",") + "]}",
	} {
		bounded.Run(t, func() { f.expectError(f.request(at), want) })
	}
}
