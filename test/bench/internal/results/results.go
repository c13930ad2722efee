// Package results stores what the benchmarks have measured, so that runs made apart can be shown together.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Run is one subject under one load.
type Run struct {
	Load    string   `json:"load"`
	Subject string   `json:"subject"`
	Size    int      `json:"size"`
	Figures []Figure `json:"figures"`
}

// A Figure has its unit in its name.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Value returns the figure of a name, if the run has it.
func (r Run) Value(name string) (float64, bool) {
	for _, figure := range r.Figures {
		if figure.Name == name {
			return figure.Value, true
		}
	}
	return 0, false
}

func file(dir string) string { return filepath.Join(dir, "performance", "results.json") }

// Read returns the runs that a folder holds.
func Read(dir string) (runs []Run, err error) {
	data, err := os.ReadFile(file(dir))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &runs); err != nil {
		return nil, fmt.Errorf("%s: %w", file(dir), err)
	}
	return runs, nil
}

// Add stores a run, in the place of an earlier one of the same load, subject and size.
func Add(dir string, run Run) error {
	runs, err := Read(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.Load == run.Load && r.Subject == run.Subject && r.Size == run.Size }); i >= 0 {
		runs[i] = run
	} else {
		runs = append(runs, run)
	}
	data, err := json.MarshalIndent(runs, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file(dir)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file(dir), append(data, '\n'), 0o644)
}
