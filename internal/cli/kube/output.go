package kube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

// Output is the value of -o. It is empty when the user wants the command's own text.
type Output string

// The formats that -o takes.
const (
	JSON Output = "json"
	YAML Output = "yaml"
	Name Output = "name"
)

// AddFlag binds -o on cmd, with completion.
func (o *Output) AddFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(o, "output", "o", "output format: json, yaml or name")
	formats := []string{string(JSON), string(YAML), string(Name)}
	// This fails only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// Set implements pflag.Value.
func (o *Output) Set(value string) error {
	switch format := Output(value); format {
	case JSON, YAML, Name:
		*o = format
		return nil
	}
	return errors.New("use json, yaml or name")
}

func (o *Output) String() string { return string(*o) }

// Type implements pflag.Value.
func (o *Output) Type() string { return "format" }

// Print writes one object as `kubectl get KIND NAME` does. cli-runtime's printers would escape <, > and & in JSON.
func (o *Output) Print(w io.Writer, obj *unstructured.Unstructured) error {
	if *o != Name {
		return o.Encode(w, obj.Object)
	}
	_, err := fmt.Fprintf(w, "%s/%s\n", strings.ToLower(obj.GroupVersionKind().GroupKind().String()), obj.GetName())
	return err
}

// PrintList writes any number of objects as `kubectl get KIND` does.
func (o *Output) PrintList(w io.Writer, objs []*unstructured.Unstructured) (err error) {
	if *o == Name {
		for _, obj := range objs {
			err = cmp.Or(err, o.Print(w, obj))
		}
		return err
	}
	items := make([]any, len(objs))
	for i, obj := range objs {
		items[i] = obj.Object
	}
	return o.Encode(w, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}

// Encode writes any value as JSON or YAML.
func (o *Output) Encode(w io.Writer, value any) error {
	switch *o {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case YAML:
		text, err := yaml.Marshal(value)
		if err != nil {
			return err
		}
		_, err = w.Write(text)
		return err
	default:
		return fmt.Errorf("-o %s does not apply here: use json or yaml", *o)
	}
}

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
