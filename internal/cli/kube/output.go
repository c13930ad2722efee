package kube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
