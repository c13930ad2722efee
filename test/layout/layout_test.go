// Package layout_test checks the rules about imports that hold transitively, which the linter cannot.
package layout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/flotilla-dev/flotilla/"
)

// dependencies returns the packages that match a pattern, and all that they reach, each with its own imports.
func dependencies(t *testing.T, pattern string) map[string][]string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "-C", root, "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, pattern).Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("cannot list %s: %v", pattern, err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		packages[fields[0]] = fields[1:]
	}
	return packages
}

func TestEveryControllerHasAPureDecide(t *testing.T) {
	io := []string{module + "shard", module + "election", module + "internal/reconcile", "net/http", "os", "os/exec"}
	clock := regexp.MustCompile(`\b(time|metav1)\.(Now|Since|Until)\(`)
	controllers, err := os.ReadDir(filepath.Join(root, "controllers"))
	if err != nil {
		t.Fatal(err)
	}
	for _, controller := range controllers {
		for path, imports := range dependencies(t, "./controllers/"+controller.Name()+"/internal/decide") {
			dir, ours := strings.CutPrefix(path, module)
			if !ours {
				continue
			}
			for _, imported := range imports {
				if slices.Contains(io, imported) {
					t.Errorf("the decisions of %s reach %s through %s", controller.Name(), imported, dir)
				}
			}
			for _, file := range sources(t, dir) {
				if source, err := os.ReadFile(file); err != nil || clock.Match(source) {
					t.Errorf("the decisions of %s reach %s, which reads the clock (error: %v)", controller.Name(), file, err)
				}
			}
		}
	}
}

func sources(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
}

func TestOnlyTheProgramLinksTheNotificationServices(t *testing.T) {
	for _, service := range []string{"github.com/slack-go/slack", "github.com/aws/aws-sdk-go-v2/service/sqs"} {
		if _, linked := dependencies(t, "./cmd/flotilla")[service]; !linked {
			t.Errorf("the program lacks %s", service)
		}
		if _, linked := dependencies(t, "./controllers/...")[service]; linked {
			t.Errorf("importing a controller brings %s with it", service)
		}
	}
}

func TestTheProgramLinksNoDashboardsAndNoTestbed(t *testing.T) {
	for path := range dependencies(t, "./cmd/flotilla") {
		for _, part := range []string{"metrics/monitoring", "test/", "hack/"} {
			if strings.HasPrefix(path, module+part) {
				t.Errorf("it links %s", path)
			}
		}
	}
}
