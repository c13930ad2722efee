package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// Print writes one object as `kubectl get KIND NAME` does.
func (o *Output) Print(w io.Writer, scheme *runtime.Scheme, obj runtime.Object) error {
	printer := map[Output]printers.ResourcePrinter{JSON: &printers.JSONPrinter{}, YAML: &printers.YAMLPrinter{}, Name: &printers.NamePrinter{}}[*o]
	return printers.NewTypeSetter(scheme).ToPrinter(&printers.OmitManagedFieldsPrinter{Delegate: printer}).PrintObj(obj, w)
}

// PrintList writes any number of objects as `kubectl get KIND` does.
func (o *Output) PrintList(w io.Writer, scheme *runtime.Scheme, objs []client.Object) error {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}, Items: make([]unstructured.Unstructured, len(objs))}
	for i, obj := range objs {
		if err := scheme.Convert(obj, &list.Items[i], nil); err != nil {
			return err
		}
	}
	return o.Print(w, scheme, list)
}

// Encode writes a value that is not an API object, as JSON or YAML.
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
