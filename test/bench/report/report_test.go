package main

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/bench/internal/results"
)

func TestALaterRunReplacesItsFiguresAndKeepsTheProse(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	page := filepath.Join(dir, "performance.md")
	must(os.WriteFile(page, []byte("Before.\n<!-- sync -->\nold\n<!-- /sync -->\nAfter.\n"), 0o600))
	for _, seconds := range []float64{7, 1234.4} {
		must(results.Add(dir, results.Run{Load: "sync", Subject: "A & B", Size: 5, Figures: []results.Figure{{Name: "Time, s", Value: seconds}}}))
		must(write(dir))
	}
	got, err := os.ReadFile(page)
	must(err)
	if want := "| | A & B (5) |\n|---|--:|\n| Time, s | 1,234 |\n<!-- /sync -->\nAfter.\n"; !strings.HasSuffix(string(got), want) ||
		!strings.HasPrefix(string(got), "Before.\n<!-- sync -->\n![") {
		t.Errorf("the page is\n%s", got)
	}
	svg, err := os.ReadFile(filepath.Join(dir, "performance", "sync.svg"))
	must(err)
	var drawn struct {
		Texts []string `xml:"g>g>text"`
	}
	must(xml.Unmarshal(svg, &drawn))
	if got := strings.Join(drawn.Texts, "; "); got != "A & B (5); 1,234" {
		t.Errorf("the plot says %q", got)
	}
}

func TestAPageCanChooseItsRows(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "performance.md")
	page := func(seconds string) string {
		return keepRows + "<!-- sync -->\n| | A (5) |\n|---|--:|\n| CPU, s | " + seconds + " |\n<!-- /sync -->\n"
	}
	run := results.Run{Load: "sync", Subject: "A", Size: 5, Figures: []results.Figure{{Name: "Time, s", Value: 9}, {Name: "CPU, s", Value: 2}}}
	if err := errors.Join(os.WriteFile(path, []byte(page("1")), 0o600), results.Add(dir, run), write(dir)); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != page("2") {
		t.Errorf("the page is\n%s\nand the error %v", got, err)
	}
}
