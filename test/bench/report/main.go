// Command report turns the figures that the benchmarks have kept in a folder into tables in its performance.md,
// and into plots. It rewrites only what stands between a load's two marks, and appends the loads that have none.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/test/bench/internal/results"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: report FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	runs, err := results.Read(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "performance.md")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	page := string(old)
	for _, l := range byLoad(runs) {
		image := "performance/" + l.name + ".svg"
		svg, err := l.plot()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, image), svg, 0o644); err != nil {
			return err
		}
		page = place(page, l.name, fmt.Sprintf("![Bars of the figures below](%s)\n\n%s", image, l.table()))
	}
	fmt.Println("Wrote", path)
	return os.WriteFile(path, []byte(page), 0o644)
}

// A load has a run for each subject and size.
type load struct {
	name string
	runs []results.Run
}

func byLoad(runs []results.Run) (loads []load) {
	for _, run := range runs {
		i := slices.IndexFunc(loads, func(l load) bool { return l.name == run.Load })
		if i < 0 {
			i, loads = len(loads), append(loads, load{name: run.Load})
		}
		loads[i].runs = append(loads[i].runs, run)
	}
	for _, l := range loads {
		slices.SortFunc(l.runs, func(a, b results.Run) int {
			return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Subject, b.Subject))
		})
	}
	return loads
}

func place(page, name, section string) string {
	begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->\n"
	before, rest, found := strings.Cut(page, begin)
	if !found {
		before += "\n## " + name + "\n\n"
	}
	_, after, _ := strings.Cut(rest, end)
	return before + begin + section + end + after
}
