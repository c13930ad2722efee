package worker

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// validate checks values against the schemas of a chart and of its dependencies.
func (h helm) validate(loaded *chart.Chart, values map[string]any) error {
	if loaded.Schema != nil {
		if err := checkSchema(loaded.Schema, values, h.ask); err != nil {
			return fmt.Errorf("%s/values.schema.json: %w", loaded.ChartFullPath(), err)
		}
	}
	for _, dependency := range loaded.Dependencies() {
		if own, ok := values[dependency.Name()].(map[string]any); ok {
			if err := h.validate(dependency, own); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkSchema(text []byte, values map[string]any, ask render.Ask) error {
	const address = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Text(text)))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader{ask})
	if err := compiler.AddResource(address, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(address)
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(strings.Join(slices.Sorted(slices.Values(violations(failure))), "; "))
	}
	return err
}

// violations leaves out the texts that failed a pattern or a format, which may be passwords.
func violations(failure *jsonschema.ValidationError) (found []string) {
	for _, cause := range failure.Causes {
		found = append(found, violations(cause)...)
	}
	if len(found) > 0 {
		return found
	}
	problem := failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	switch broken := failure.ErrorKind.(type) {
	case *kind.Pattern:
		problem = "it does not match " + broken.Want
	case *kind.Format:
		problem = "it is not a valid " + broken.Want
	}
	return []string{"/" + strings.Join(failure.InstanceLocation, "/") + ": " + problem}
}

type schemaLoader struct{ ask render.Ask }

func (l schemaLoader) Load(url string) (any, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "urn":
		return true, nil // as in Helm, an unknown name allows anything
	case "http", "https":
		data, err := download(l.ask, url)
		if err != nil {
			return nil, err
		}
		return jsonschema.UnmarshalJSON(bytes.NewReader(data))
	}
	return nil, errors.New("a schema can refer only to http and https URLs")
}
