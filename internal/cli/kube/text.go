package kube

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"k8s.io/cli-runtime/pkg/printers"
)

// Table is rows of cells, which print in aligned columns.
type Table [][]string

// Add appends a row. One without cells is an empty line, after which the columns are aligned anew.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

// Print leaves three spaces between columns, as kubectl does.
func (t Table) Print(out io.Writer) error {
	_, err := io.WriteString(out, t.Text(3))
	return err
}

// Text leaves gap spaces between columns.
func (t Table) Text(gap int) string {
	var aligned, text strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, gap, ' ', 0)
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = OneLine(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A Builder takes everything.
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// OneLine keeps an object's text from breaking a table or steering the terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// A Screen shows the drawings of a command that watches.
type Screen struct {
	Out    io.Writer
	Format Output
	shown  string
}

// Next reports whether a drawing differs from the last. If so, it clears a terminal for it, or else prints a separator.
func (s *Screen) Next(drawing string) bool {
	switch {
	case drawing == s.shown:
		return false
	case s.Format == "" && printers.IsTerminal(s.Out):
		fmt.Fprint(s.Out, "\x1b[H\x1b[2J")
	case s.shown != "":
		fmt.Fprint(s.Out, map[Output]string{"": "\n", YAML: "---\n"}[s.Format])
	}
	s.shown = drawing
	return true
}
