// Command report turns the figures that the benchmarks have kept in a folder into tables in its performance.md,
// and into plots. It rewrites only what stands between a load's two marks, and appends the loads that have none.
// A table that is there already keeps its choice of rows, and its plot or lack of one, if the page has the line in keepRows.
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

const keepRows = "<!-- `make bench` updates the rows that these tables have, and adds none. -->\n"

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
		before, section, after := cut(page, l.name)
		image, table := "performance/"+l.name+".svg", l.table()
		chosen := section != "" && strings.Contains(page, keepRows)
		if chosen {
			table = l.rows(slices.DeleteFunc(l.names(), func(name string) bool { return !strings.Contains(section, "\n| "+name+" |") }), "")
		}
		if !chosen || strings.Contains(section, image) {
			svg, err := l.plot()
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, image), svg, 0o644); err != nil {
				return err
			}
			table = fmt.Sprintf("![Bars of the figures below](%s)\n\n%s", image, table)
		}
		page = before + table + after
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

// cut splits a page inside the marks of a load, which it adds if they are missing.
func cut(page, name string) (before, section, after string) {
	begin, end := "<!-- "+name+" -->\n", "<!-- /"+name+" -->\n"
	before, rest, found := strings.Cut(page, begin)
	if !found {
		before += "\n## " + name + "\n\n"
	}
	section, after, _ = strings.Cut(rest, end)
	return before + begin, section, end + after
}
