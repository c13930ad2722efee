package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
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
func (o *Output) Print(w io.Writer, scheme *runtime.Scheme, obj client.Object) error {
	obj, err := printable(scheme, obj)
	if err != nil {
		return err
	}
	if *o != Name {
		return o.Encode(w, obj)
	}
	kind := obj.GetObjectKind().GroupVersionKind().GroupKind()
	_, err = fmt.Fprintf(w, "%s/%s\n", strings.ToLower(kind.String()), obj.GetName())
	return err
}

// PrintList writes any number of objects as `kubectl get KIND` does.
func (o *Output) PrintList(w io.Writer, scheme *runtime.Scheme, objs []client.Object) error {
	if *o == Name {
		for _, obj := range objs {
			if err := o.Print(w, scheme, obj); err != nil {
				return err
			}
		}
		return nil
	}
	items := make([]client.Object, len(objs))
	for i, obj := range objs {
		var err error
		if items[i], err = printable(scheme, obj); err != nil {
			return err
		}
	}
	return o.Encode(w, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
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

// printable restores the kind, which typed clients drop, and hides managed fields.
func printable(scheme *runtime.Scheme, obj client.Object) (client.Object, error) {
	kind, err := apiutil.GVKForObject(obj, scheme)
	if err != nil {
		return nil, err
	}
	obj = obj.DeepCopyObject().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(kind)
	obj.SetManagedFields(nil)
	return obj, nil
}
