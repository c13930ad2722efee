package render

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const maxOutputBytes = 64 << 20

// Output collects a render's objects, as JSON.
type Output struct {
	Objects [][]byte
	size    int
}

// AddText adds the objects of a YAML or JSON text, which came from the named file.
func (o *Output) AddText(file string, text []byte) error {
	objects, err := manifest.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return o.add(file, objects)
}

func (o *Output) add(file string, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if object.GetName() == "" && object.GetGenerateName() == "" {
			return fmt.Errorf("%s: a %s has no metadata.name", file, object.GetKind())
		}
		encoded, err := json.Marshal(object.Object)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if err := o.AddJSON(file, encoded); err != nil {
			return err
		}
	}
	return nil
}

// AddJSON adds an object that has been checked and encoded.
func (o *Output) AddJSON(file string, object []byte) error {
	if o.size += len(object); o.size > maxOutputBytes {
		return fmt.Errorf("%s: the source renders to more than %d MiB", file, maxOutputBytes>>20)
	}
	o.Objects = append(o.Objects, object)
	return nil
}
