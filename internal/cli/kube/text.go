package kube

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// ClearScreen starts each drawing of a command that watches in a terminal.
const ClearScreen = "\x1b[H\x1b[2J"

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
